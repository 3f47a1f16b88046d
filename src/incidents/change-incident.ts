import type { Config } from '../config/types.js';
import { insertIncidents, lockIncident, updateIncident } from '../store/queries/incidents.js';
import type { Tx } from '../store/store.js';
import type { Incident } from '../store/tables.js';
import { isCriticalAndUnattended, isHidden, isUnderWay, needsAttention } from './attention.js';
import type { IncidentEvent } from './events.js';
import { found } from './refusal.js';
import { settleHiddenCheck } from './schedules/hidden-check.js';
import type { Service } from './service.js';
import { setPeopleCalled } from './operations.js';
import { followInOutage } from './outages/membership.js';

/** A locked incident in a transaction. Use cases change it through operations.ts, and `emit` what happened. */
export interface Change {
  readonly service: Service;
  readonly tx: Tx;
  readonly incident: Incident;
  readonly now: number;
  readonly events: IncidentEvent[];
}

/** These add no message to the thread. */
const EDITS: IncidentEvent['kind'][] = ['changed', 'approval_changed', 'marked'];

/** A change to one of these, as when a run is queued or ends, changes what a search finds. */
const SEARCHED: (keyof Incident)[] = ['status', 'headline', 'run_id', 'run_unfinished'];

type Work<T> = (change: Change) => T | Promise<T>;

/** Intake, approvals, cancellations and intents all pass through this lock, so the database settles their races. */
export async function withIncident<T>(service: Service, tx: Tx, id: string, work: Work<T>): Promise<T> {
  const before = found(await lockIncident(tx, { id }), `incident ${id}`);
  const change = { service, tx, incident: { ...before }, now: service.clock.now(), events: [] };
  const result = await work(change);
  await saveIncident(change, before);
  return result;
}

/** `withIncident` as a write of its own. */
export function changeIncident<T>(service: Service, id: string, work: Work<T>): Promise<T> {
  return service.store.write((tx) => withIncident(service, tx, id, work), keysUnlessCorrelated(service, [id]));
}

/** The keys for `Store.write`. With `correlate`, changes to different incidents meet in their outage. */
export function keysUnlessCorrelated({ config }: Service, keys: string[]): string[] | undefined {
  return config.correlate ? undefined : keys;
}

/** Its messages are written by `saveIncident`, so it does not matter whether this comes before or after an operation. */
export function emit({ events }: Change, event: IncidentEvent): void {
  events.push(event);
}

/** Writes the messages, and then the row with the times that follow from it. `before` is null for a new incident. */
export async function saveIncident(change: Change, before: Incident | null): Promise<void> {
  const { service, tx, incident, now } = change;
  const events = isHidden(incident) ? await settleHiddenCheck(change) : change.events;
  if (before && incident.audience.outage) await followInOutage(change, before);
  for (const event of events) if (await service.notifier.emit(tx, incident, event)) setPeopleCalled(change, true);
  const after = {
    ...incident,
    told_at: events.some(({ kind }) => !EDITS.includes(kind)) ? now : incident.told_at,
    needs_person: needsAttention(incident) ? (1 as const) : (0 as const),
    critical_since: isCriticalAndUnattended(incident) ? (incident.critical_since ?? now) : null,
    due_at: dueAt(incident, service.config, now),
  };
  if (!before) return insertIncidents(tx, [after]);
  const patch: Record<string, unknown> = {};
  for (const column of Object.keys(after) as (keyof Incident)[]) {
    if (after[column] !== before[column]) patch[column] = after[column];
  }
  if (SEARCHED.some((column) => column in patch)) patch.unindexed = before.unindexed + 1;
  return updateIncident(tx, incident.id, patch);
}

/** It moves later only once it has passed, so that a repeated alert rewrites no index. */
function dueAt(incident: Incident, config: Config, now: number): number | null {
  if (!isUnderWay(incident)) return null;
  const stored = (incident.due_at ?? 0) > now ? incident.due_at : null;
  const timers = [stored, unattendedAt(incident), followUpAt(incident, config), expiresAt(incident, config)];
  const first = Math.min(...timers.map((at) => at ?? Infinity));
  return first === Infinity ? null : first;
}

/** The deadline of `escalate_after_seconds`, which waits while nothing is known to fire. */
export function unattendedAt({ unreported, escalate_at }: Incident): number | null {
  return unreported ? null : escalate_at;
}

export function followUpAt(incident: Incident, config: Config): number | null {
  if (!incident.has_news || incident.run_unfinished || incident.unreported) return null;
  return incident.run_started_at === null ? 0 : incident.run_started_at + config.incidents.rerun_after_seconds * 1000;
}

/** A schedule's incident waits for the next pass, which may be a month away. */
export function expiresAt(incident: Incident, config: Config): number {
  if (incident.source === 'schedule') return Infinity;
  return incident.last_seen_at + config.incidents.expire_after_seconds * 1000;
}
