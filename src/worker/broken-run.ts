import type { Ended } from '../engine/host.js';
import { baseVariables } from '../engine/variables.js';
import { NO_PROGRESS, runSummary } from '../incidents/runs/run-view.js';
import type { Change } from '../incidents/change-incident.js';
import { dropJournal, saveResult } from '../store/queries/runs.js';
import type { Run } from '../store/tables.js';
import { announceEnd } from './end-run.js';
import { presentInput } from './run-input.js';

const ACTIONS = { failed: 'fail', escalated: 'escalate' } as const;

/**
 * Ends a run that cannot be walked: its pipeline no longer loads, its rows are damaged, or tocsin has a bug. Its
 * journal may be the cause, so that is not parsed.
 */
export async function endBrokenRun(
  change: Change,
  run: Run,
  status: keyof typeof ACTIONS,
  cause: string,
): Promise<void> {
  const { service, tx, now } = change;
  const { input } = await presentInput(change, run, null);
  const reason = `tocsin could not go on with this run, so check by hand what it has done: ${cause}`;
  const ended_by = { step: null, action: ACTIONS[status], reason };
  const ended: Ended = {
    state: 'ended',
    result: { ...runSummary({ ...run, finished_at: now }), ...NO_PROGRESS, status, ended_by },
    report: {
      endings: [ended_by],
      sideEffects: [],
      variables: () => ({ ...baseVariables(null, input), status, reason, errors: [cause] }),
    },
  };
  if (!service.store.damage) {
    await saveResult(tx, { run: run.id, result: NO_PROGRESS, recording: null });
    await dropJournal(tx, { run: run.id });
  }
  await announceEnd(change, run, ended, null);
}
