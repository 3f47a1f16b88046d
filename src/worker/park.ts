// A run that only waits is put down, and holds nothing until it is woken.
import type { PassOutcome } from '../engine/host.js';
import type { Progress } from '../engine/result.js';
import { countInBacklog } from '../incidents/runs/backlog.js';
import { ticketOf } from '../incidents/runs/queue-run.js';
import { type Change, emit } from '../incidents/change-incident.js';
import { markNews } from '../store/queries/incidents.js';
import { dropJournal, updateRun } from '../store/queries/runs.js';
import type { Run } from '../store/tables.js';
import type { Beginning, RunClaim } from './claim.js';
import { current } from './stored-journal.js';
import { markRunRequeued } from '../incidents/operations.js';

type Parked = Extract<PassOutcome, { state: 'parked' }>;
export type PlaceInLine = Pick<Run, 'waits_for' | 'wait_priority'>;

const MOST_CURRENT_STEPS = 5;

export async function parkRun(
  change: Change,
  { run, beginning }: RunClaim,
  { wakeAt, suspended, slotWait }: Parked,
  place: PlaceInLine | null,
  progress: Progress,
): Promise<void> {
  const { service, tx, incident, now } = change;
  const { pokes, clock_shift, crashes } = await current(change, run);
  // A decision may have come just as the pass stopped listening.
  const poked = pokes !== run.pokes;
  const letGo = {
    ...place,
    epoch: run.epoch + 1,
    worker: null,
    // One that has come as far as a delay or a person is cleared.
    crashes: crashes && (suspended || place) ? { ...crashes, trial: null } : null,
  };
  // A rise in severity may have queued a newer run meanwhile, and an incident has only one in the queue.
  if (beginning && slotWait?.hasBegun === false && !poked && incident.run_id === run.id) {
    return putBack(change, run, beginning, letGo);
  }
  const due_at = poked || suspended ? now : wakeAt && wakeAt + clock_shift;
  await updateRun(tx, run.id, { ...letGo, status: 'waiting', due_at, activity: activityOf(progress) });
  emit(change, { kind: 'changed' });
  // A held run is woken by the resume, or by the next start.
  if (due_at !== null && (poked || !suspended))
    tx.afterCommit(() => service.queue.wake(ticketOf({ ...run, pokes }), due_at));
}

/** It has done nothing, so it is queued again: it will cover the alerts of its real start, and counts as backlog. */
async function putBack(change: Change, run: Run, beginning: Beginning, letGo: Partial<Run>): Promise<void> {
  const { tx, incident } = change;
  const unbegun = { started_at: null, headline: null, activity: null, clock_shift: 0 };
  await updateRun(tx, run.id, { ...letGo, ...unbegun, status: 'queued', due_at: null });
  await dropJournal(tx, { run: run.id });
  await markNews(tx, { incident: incident.id, keys: beginning.news });
  markRunRequeued(change, beginning.lastRunStartedAt);
  emit(change, { kind: 'changed' });
  countInBacklog(change, 1);
}

export function activityOf({ steps }: Progress): Run['activity'] {
  const calls = steps.filter(({ kind }) => kind === 'step' || kind === 'approval');
  const current = calls.filter(({ status }) => status === 'running' || status === 'waiting');
  return {
    finished: calls.length - current.length,
    current: current.slice(0, MOST_CURRENT_STEPS).map(({ step }) => step),
  };
}
