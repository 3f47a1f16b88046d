// A machine's uptime outlasts tocsin's process. With it, a start can tell a step of the wall clock from downtime.
import type { Clock } from '../base/clock.js';
import type { Settings } from '../store/queries/settings.js';

type StoredTime = Settings['clock'];

/** A machine that has had no replica for this long, while others ran, may have drifted from them. */
const KEPT_FOR_MS = 3_600_000;
/** What two machines may disagree by. */
const TOLERANCE_MS = 2000;

/** Adds this machine's uptime, which is of now, and drops old ones. */
export function withUptime(time: StoredTime, source: Clock): StoredTime {
  const at = time.at - time.stepped_ms;
  const machines = Object.entries(time.machines ?? {}).filter(([, machine]) => at - machine.at < KEPT_FOR_MS);
  const uptime = source.uptime?.();
  if (uptime) machines.push([uptime.boot, { uptime_ms: uptime.ms, at }]);
  return { ...time, machines: Object.fromEntries(machines) };
}

/** The time by which the stored deadlines go now. Null unless a replica has run on this machine since it booted. */
export function timeByUptime(time: StoredTime, source: Clock): number | null {
  const uptime = source.uptime?.();
  const machine = uptime && time.machines?.[uptime.boot];
  if (!machine) return null;
  const now = machine.at + time.stepped_ms + uptime.ms - machine.uptime_ms;
  // Some containers count their own uptime under the host's boot id.
  return now > time.at - TOLERANCE_MS ? now : null;
}
