// Reads track records: for gates, for the words beside a verdict, and for the console.
import { DAY_MS } from '../../base/clock.js';
import { LIMITS } from '../../base/limits.js';
import type { ScoredMark } from '../../engine/trust/calibrate.js';
import { latestOfRecord } from '../../store/queries/marks.js';
import type { Db } from '../../store/store.js';

const STALE_AFTER_DAYS = 30;

export interface DatedMark extends ScoredMark {
  at: number;
}

/** The latest first. */
export async function latestMarks(db: Db, record: string): Promise<DatedMark[]> {
  const rows = await latestOfRecord(db, { record, limit: LIMITS.recordMarks });
  return rows.map(({ score, is_right, marked_at }) => ({ score, right: is_right === 1, at: marked_at }));
}

/** The age of the latest of these marks, if people seem to have stopped marking. */
export function staleDays([latest]: readonly DatedMark[], now: number): number | undefined {
  const days = Math.floor((now - (latest?.at ?? now)) / DAY_MS);
  return days >= STALE_AFTER_DAYS ? days : undefined;
}
