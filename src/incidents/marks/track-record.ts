// Reads track records: for gates, for the words beside a verdict, and for the console.
import { LIMITS } from '../../base/limits.js';
import type { ScoredMark } from '../../engine/trust/calibrate.js';
import { latestOfRecord } from '../../store/queries/marks.js';
import type { Db } from '../../store/store.js';

/** The latest first. */
export async function latestMarks(db: Db, record: string): Promise<ScoredMark[]> {
  const rows = await latestOfRecord(db, { record, limit: LIMITS.recordMarks });
  return rows.map(({ score, is_right }) => ({ score, right: is_right === 1 }));
}
