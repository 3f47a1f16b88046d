import type { Ended, RunInput } from '../engine/host.js';
import { baseVariables } from '../engine/variables.js';
import { NO_PROGRESS, runSummary } from '../runs/run-view.js';
import type { Run } from '../store/tables.js';

/** The ending of a run that cannot be walked: its pipeline no longer loads, or tocsin has a bug. */
export function brokenRun(run: Run, input: RunInput, cause: string, now: number): Ended {
  const reason = `tocsin could not go on with this run, so check by hand what it has done: ${cause}`;
  const ended_by = { step: null, action: 'fail', reason } as const;
  return {
    state: 'ended',
    result: { ...runSummary({ ...run, finished_at: now }), ...NO_PROGRESS, status: 'failed', ended_by },
    report: {
      endings: [ended_by],
      sideEffects: [],
      variables: () => ({ ...baseVariables(null, input), status: 'failed', reason, errors: [cause] }),
    },
  };
}
