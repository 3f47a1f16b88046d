import { HOUR_MS, startOfDay } from '../base/clock.js';
import { keyOf } from '../base/hash.js';
import type { DenialCause, Ended } from '../engine/host.js';
import { UNTRIAGED_MS } from '../incidents/attention.js';
import { teamOf } from '../incidents/outages/membership.js';
import { denialToldAt, markDenialTold } from '../store/queries/side-effects.js';
import type { OutboxWriter } from './outbox/writer.js';

/** People are called once for each key, unless they were after that time. */
interface Once {
  key: string;
  unlessAfter: number;
}

/** Whether people are to be called now; if so, that is noted. */
async function tell({ tx, now }: OutboxWriter, once: Once): Promise<boolean> {
  // Read first, since the write locks the row even when it changes nothing.
  const toldAt = (await denialToldAt(tx, once))?.told_at ?? -Infinity;
  return toldAt <= once.unlessAfter && (await markDenialTold(tx, { ...once, now })) > 0;
}

/** One reminder stands for all that the daily budget has left without an agent in its channel so far. */
export function isFirstBudgetReminder(writer: OutboxWriter): Promise<boolean> {
  const { channel, mode } = writer.incident.audience;
  return tell(writer, { key: keyOf(['untriaged', channel, mode]), unlessAfter: writer.now - UNTRIAGED_MS });
}

/** One pause may hold many schedules, and one call stands for those of a team that fall due within the hour. */
export function isFirstPausedSchedule(writer: OutboxWriter): Promise<boolean> {
  const key = keyOf(['schedule_paused', teamOf(writer.incident), writer.incident.audience.mode]);
  return tell(writer, { key, unlessAfter: writer.now - HOUR_MS });
}

/** The run has nothing to tell but limits that people have already been called about. Notes those that are new. */
export async function isRepeatedDenial(
  writer: OutboxWriter,
  { result, report }: Omit<Ended, 'state'>,
  dailyCost: number | undefined,
): Promise<boolean> {
  const { incident, now } = writer;
  const onceFor = async (cause: DenialCause | undefined): Promise<Once | null> => {
    if (cause?.window) {
      const { step, seconds } = cause.window;
      return { key: keyOf([result.pipeline, step, cause.kind]), unlessAfter: now - Math.ceil(seconds * 1000) };
    }
    // With no card, only its own escalation brings the alert to anyone.
    if (cause?.kind !== 'over_daily_cost' || !(await writer.updateCard('escalation'))) return null;
    const { channel, mode } = incident.audience;
    return { key: keyOf([cause.kind, dailyCost, channel, mode]), unlessAfter: startOfDay(now) - 1 };
  };

  const urgent = report.endings.filter(({ action }) => action === 'escalate' || action === 'fail');
  let repeats = 0;
  const isNew = new Map<string, boolean>();
  for (const { deniedBy } of urgent) {
    const once = await onceFor(deniedBy);
    if (!once) continue;
    if (!isNew.has(once.key)) isNew.set(once.key, await tell(writer, once));
    if (!isNew.get(once.key)) repeats++;
  }
  return repeats > 0 && repeats === urgent.length && report.sideEffects.length === 0;
}
