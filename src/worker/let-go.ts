// The two ways in which a worker lets go of a run: it has ended, or it waits.
import { withdrawOfRun } from '../approvals/settle.js';
import { truncate } from '../base/text.js';
import type { Ended, Outcome } from '../engine/host.js';
import type { Progress } from '../engine/result.js';
import type { Pipeline } from '../pipeline/types.js';
import { ticketOf } from '../runs/queue-run.js';
import { markEnded } from '../runs/steer.js';
import { type Change, tell } from '../service/change-incident.js';
import { dropJournal, saveResult, updateRun } from '../store/runs.js';
import type { Run } from '../store/tables.js';
import { rerunForOtherAlerts } from './rerun-for-others.js';
import { current } from './stored-journal.js';

type Parked = Extract<Outcome, { state: 'parked' }>;

const MOST_CURRENT_STEPS = 5;
const LONGEST_SUMMARY = 1000;

export async function endRun(change: Change, run: Run, ended: Ended, pipeline: Pipeline): Promise<void> {
  const { steps, step_statuses, usage } = ended.result;
  await saveResult(change.tx, { run: run.id, result: { step_statuses, steps, usage } });
  await dropJournal(change.tx, { run: run.id });
  await announceEnd(change, run, ended, pipeline);
}

/** With no pipeline, the run could not be walked to its end. */
export async function announceEnd(change: Change, run: Run, ended: Ended, pipeline: Pipeline | null): Promise<void> {
  const { result, report } = ended;
  const { status, steps } = result;
  if (status === 'queued' || status === 'running' || status === 'waiting') throw new Error(`${run.id} has not ended`);
  if (steps.some(({ kind }) => kind === 'approval') || !pipeline) await withdrawOfRun(change, run.id);
  await markEnded(change, run, status, verdictOf(ended));
  await rerunForOtherAlerts(change, ended);
  await tell(change, { kind: 'run_ended', result, report, pipeline });
}

/** What lists and the card show of an ended run. */
function verdictOf({ result, report }: Ended): Run['verdict'] {
  const { confidence, step_summary: last } = report.variables();
  // What the agents found says more than the "200 OK" of the remedy.
  const finding = report.sideEffects.length > 0 && result.steps.findLast((step) => step.confidence !== null);
  const step_summary = finding && !result.ended_by ? finding.output?.summary : last;
  return {
    ended_by: result.ended_by,
    confidence: typeof confidence === 'number' ? confidence : null,
    summary: typeof step_summary === 'string' && step_summary ? truncate(step_summary, LONGEST_SUMMARY) : null,
  };
}

export async function parkRun(change: Change, run: Run, { wakeAt, held }: Parked, progress: Progress): Promise<void> {
  const { service, tx, now } = change;
  // A decision may have come just as the pass stopped listening.
  const { pokes, clock_shift } = await current(change, run);
  const poked = pokes !== run.pokes;
  const due_at = poked || held ? now : wakeAt && wakeAt + clock_shift;
  await updateRun(tx, run.id, { status: 'waiting', due_at, epoch: run.epoch + 1, activity: activityOf(progress) });
  await tell(change, { kind: 'changed' });
  // A held run is woken by the resume, or by the next start.
  if (due_at !== null && (poked || !held)) tx.afterCommit(() => service.queue.wake(ticketOf(run), due_at));
}

export function activityOf({ steps }: Progress): Run['activity'] {
  const calls = steps.filter(({ kind }) => kind === 'step' || kind === 'approval');
  const current = calls.filter(({ status }) => status === 'running' || status === 'waiting');
  return {
    finished: calls.length - current.length,
    current: current.slice(0, MOST_CURRENT_STEPS).map(({ step }) => step),
  };
}
