// A run that only waits is parked: it holds no worker until it is woken.
import { storedEvidence } from '../engine/evidence.js';
import type { PassOutcome } from '../engine/host.js';
import type { Progress } from '../engine/result.js';
import { countInBacklog } from '../incidents/runs/backlog.js';
import { ticketOf } from '../incidents/runs/queue-run.js';
import { type Change, emit } from '../incidents/change-incident.js';
import { markNews } from '../store/queries/incidents.js';
import { dropJournal, updateRun } from '../store/queries/runs.js';
import type { Run } from '../store/tables.js';
import type { RunStart, RunClaim } from './claim.js';
import { current } from './stored-journal.js';
import { markRunRequeued } from '../incidents/operations.js';
import { offersOf } from '../incidents/marks/offers.js';

type Parked = Extract<PassOutcome, { state: 'parked' }>;
export type PlaceInLine = Pick<Run, 'waits_for' | 'wait_priority'>;

const MOST_CURRENT_STEPS = 5;

export async function parkRun(
  change: Change,
  { run, start }: RunClaim,
  { wakeAt, suspended, slotWait }: Parked,
  place: PlaceInLine | null,
  progress: Progress,
): Promise<void> {
  const { service, tx, incident, now } = change;
  const { pokes, clock_shift, crashes } = await current(change, run);
  // Under the lock, so a decision is either seen here and makes the run due, or finds it waiting and wakes it.
  const isSignalled = pokes !== run.pokes;
  const released = {
    ...place,
    epoch: run.epoch + 1,
    worker: null,
    // Reaching a delay or an approval shows that it does not cause crashes.
    crashes: crashes && (suspended || place) ? { ...crashes, trial: null } : null,
  };
  // A rise in severity may have queued a newer run meanwhile, and an incident has only one in the queue.
  if (start && slotWait?.hasBegun === false && !isSignalled && incident.run_id === run.id) {
    return requeue(change, run, start, released);
  }
  const due_at = isSignalled || suspended ? now : wakeAt && wakeAt + clock_shift;
  await updateRun(tx, run.id, {
    ...released,
    status: 'waiting',
    due_at,
    activity: activityOf(progress, incident.audience.outage !== undefined),
  });
  emit(change, { kind: 'changed' });
  // A suspended run is woken by the resume, or by the next start.
  if (due_at !== null && (isSignalled || !suspended))
    tx.afterCommit(() => service.queue.wake(ticketOf({ ...run, pokes }), due_at));
}

/** It has done nothing, so it is queued again: it will cover the alerts of its real start, and counts as backlog. */
async function requeue(change: Change, run: Run, start: RunStart, released: Partial<Run>): Promise<void> {
  const { tx, incident } = change;
  const unbegun = { started_at: null, headline: null, activity: null, clock_shift: 0 };
  await updateRun(tx, run.id, { ...released, ...unbegun, status: 'queued', due_at: null });
  await dropJournal(tx, { run: run.id });
  await markNews(tx, { incident: incident.id, keys: start.uncoveredKeys });
  markRunRequeued(change, start.previousRunStartedAt);
  emit(change, { kind: 'changed' });
  countInBacklog(change, 1);
}

/** In an outage it has the latest answer too, which the other incidents read. */
export function activityOf({ steps }: Progress, isInOutage: boolean): Run['activity'] {
  const calls = steps.filter(({ kind }) => kind === 'step' || kind === 'approval');
  const current = calls.filter(({ status }) => status === 'running' || status === 'waiting');
  const answer = isInOutage && offersOf(steps).findLast(({ summary }) => summary);
  return {
    ...(answer && { answer: { summary: answer.summary, score: answer.score } }),
    finished: calls.length - current.length,
    current: current.slice(0, MOST_CURRENT_STEPS).map(({ step }) => step),
    ...storedEvidence(steps),
  };
}
