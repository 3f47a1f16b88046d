// Reads track records: for gates, for the words beside a verdict, and for the console.
import { DAY_MS } from '../../base/clock.js';
import { LIMITS } from '../../base/limits.js';
import { groupBy } from '../../base/values.js';
import type { ScoredMark } from '../../engine/trust/calibrate.js';
import { latestOfRecord } from '../../store/queries/marks.js';
import type { Db } from '../../store/store.js';

const STALE_AFTER_DAYS = 30;
/** The systems, and the model behind a name, change unseen. A year still lets a weekly alert earn 0.9. */
const EXPIRES_AFTER_DAYS = 365;
/** As many as the queue offers of one run. */
const MARKS_READ_FOR_A_RUN = 10;

export interface DatedMark extends ScoredMark {
  at: number;
}

/** Those that count, the latest first. */
export async function latestMarks(db: Db, record: string, now: number): Promise<DatedMark[]> {
  const most = LIMITS.recordMarks;
  let rows = await latestOfRecord(db, { record, limit: most });
  if (rows.length === most && new Set(rows.map(({ run_id }) => run_id)).size < most) {
    rows = await latestOfRecord(db, { record, limit: most * MARKS_READ_FOR_A_RUN });
  }
  const recent = rows.filter(({ marked_at }) => now - marked_at < EXPIRES_AFTER_DAYS * DAY_MS);
  const runs = [...groupBy(recent, ({ run_id }) => run_id).values()]
    .slice(0, most)
    .map((own) => own.map(({ score, is_right, marked_at }) => ({ score, right: is_right === 1, at: marked_at })));
  return oneOfEach(runs);
}

/**
 * A run's items and rounds tend to be right or wrong together, so together they are one trial. Where they differ, the
 * marks are chosen so that the share of Wrong stays what it was, rounded up.
 */
function oneOfEach(runs: DatedMark[][]): DatedMark[] {
  let wrongOwed = 0;
  return runs.flatMap((marks) => {
    const wrong = marks.filter(({ right }) => !right).sort((a, b) => b.score - a.score);
    wrongOwed += wrong.length / marks.length;
    const right = marks.find((mark) => mark.right);
    const chosen = wrongOwed > 0 ? (wrong[0] ?? right) : (right ?? wrong[0]);
    if (!chosen?.right) wrongOwed--;
    return chosen ?? [];
  });
}

/** The age of the latest of these marks, if people seem to have stopped marking. */
export function staleDays([latest]: readonly DatedMark[], now: number): number | undefined {
  const days = Math.floor((now - (latest?.at ?? now)) / DAY_MS);
  return days >= STALE_AFTER_DAYS ? days : undefined;
}
