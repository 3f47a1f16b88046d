import { addToDailyTotal } from '../../store/queries/daily-totals.js';
import type { Change } from '../change-incident.js';

/** Counts how long something has waited for a person, for the report. */
export async function countWait(
  { tx, incident: { pipeline }, now }: Change,
  measure: 'acknowledged' | 'decided' | 'expired',
  since: number,
): Promise<void> {
  if (pipeline !== null) await addToDailyTotal(tx, now, { pipeline, measure, count: 1, sum: Math.max(0, now - since) });
}
