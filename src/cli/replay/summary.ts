// What `tocsin replay` found, as `--json` prints it.
import type { Ending, Outcome } from './outcome.js';
import type { Replay } from './replay.js';
import type { Spending, Spent } from './spending.js';

/** Of the runs with one mark, how many were let through. */
interface Passes {
  runs: number;
  passed_before: number;
  passed_after: number;
}

export interface Summary extends Record<Outcome['outcome'], number> {
  ok: boolean;
  pipeline: string;
  total: number;
  marks: Record<'right' | 'wrong', Passes>;
  cost: { before: Spent; after: Spent; spent: Spent; estimate: (Spent & { runs: number; calls: number }) | null };
  runs: Outcome[];
}

export function estimateOf({ toAsk: { runs, calls, estimate } }: Replay): Summary['cost']['estimate'] {
  return runs.length > 0 ? { runs: runs.length, calls, ...estimate.total } : null;
}

export function summarize(pipeline: string, replay: Replay, spent: Spending): Summary {
  const runs = [...replay.outcomes.values()];
  const count = (wanted: Outcome['outcome']): number => runs.filter(({ outcome }) => outcome === wanted).length;
  const passes = (wanted: Outcome['mark']): Passes => {
    const marked = runs.filter((run) => run.mark === wanted && run.outcome !== 'unanswered' && !run.asked_anew);
    const passed = (side: (run: Outcome) => Ending | undefined): number =>
      marked.filter((run) => side(run)?.passed).length;
    return {
      runs: marked.length,
      passed_before: passed((run) => run.before),
      passed_after: passed((run) => run.after),
    };
  };
  const { before, after } = replay.used;
  return {
    ok: runs.length > count('skipped'),
    pipeline,
    total: runs.length,
    same: count('same'),
    changed: count('changed'),
    unanswered: count('unanswered'),
    skipped: count('skipped'),
    marks: { right: passes('right'), wrong: passes('wrong') },
    cost: { before: before.total, after: after.total, spent: spent.total, estimate: estimateOf(replay) },
    runs,
  };
}
