import type { Masker } from '../../base/masker.js';
import { isoTime } from '../../base/text.js';
import { verdictsOfRuns } from '../../store/queries/marks.js';
import type { Db } from '../../store/store.js';
import type { Mark, MarkedVerdict } from '../../store/mark-tables.js';
import type { Run } from '../../store/tables.js';

/** A marked verdict as the API shows it. */
export interface VerdictView {
  run_id: string;
  step: string;
  round: number;
  score: number;
  models: string[];
  /** `wrong` if any of its marks is. */
  verdict: Mark['verdict'];
  marks: (Pick<Mark, 'by' | 'verdict' | 'cause'> & { at: string })[];
}

export function verdictView({ run_id, answer, score, is_right, marks }: MarkedVerdict, masker: Masker): VerdictView {
  const { step, round, models } = answer;
  const shown = marks.map(({ by, verdict, cause, at }) => ({
    by,
    verdict,
    cause: cause && masker.credentials(cause),
    at: isoTime(at),
  }));
  return { run_id, step, round, score, models, verdict: is_right ? 'right' : 'wrong', marks: shown };
}

/** It makes no query unless one of the runs is marked. */
export async function markedVerdictsOf(db: Db, runs: readonly Pick<Run, 'id' | 'marked'>[]): Promise<MarkedVerdict[]> {
  const marked = runs.flatMap(({ id, marked }) => (marked ? id : []));
  return marked.length > 0 ? verdictsOfRuns(db, { runs: marked }) : [];
}
