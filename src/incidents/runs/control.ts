// What can be done to an incident's unfinished runs from outside their workers.
import type { Cancellation } from '../../engine/host.js';
import type { EndedStatus } from '../../engine/result.js';
import type { Change } from '../change-incident.js';
import { lockUnfinishedRuns, updateRun } from '../../store/queries/runs.js';
import type { Run } from '../../store/tables.js';
import { countInBacklog } from './backlog.js';
import { ticketOf } from './queue-run.js';
import { markedVerdictsOf } from '../marks/mark-view.js';
import { awaitsMark } from '../marks/offers.js';
import { markRunEnded } from '../operations.js';

/** There is more than one only after a rise in severity, which does not wait for the run under way. */
export async function unfinishedRuns({ tx, incident }: Change): Promise<Run[]> {
  return incident.run_unfinished ? lockUnfinishedRuns(tx, { incident: incident.id }) : [];
}

/** Raises `pokes`, which tells the run's present or next worker to read its decisions and its cancellation. */
export async function signalRun(
  { service, tx, now }: Change,
  run: Run,
  cancellation = run.cancellation,
): Promise<void> {
  const patch = { cancellation, pokes: run.pokes + 1, due_at: now };
  await updateRun(tx, run.id, patch);
  if (run.status === 'waiting') tx.afterCommit(() => service.queue.wake(ticketOf({ ...run, ...patch })));
  else tx.afterCommit(service.wakeUps.decisions.send);
}

export async function cancelRun(change: Change, run: Run, cancellation: Cancellation): Promise<void> {
  if (run.status === 'queued') {
    const ended_by = { step: null, action: 'cancel', reason: cancellation.reason } as const;
    await markEnded(change, run, 'cancelled', { ended_by, confidence: null, summary: null }, false);
    countInBacklog(change, -1);
  } else if (run.cancellation?.soft ?? true) {
    await signalRun(change, run, cancellation);
  }
}

/** A more severe alert has joined, so a run that is still queued moves up. */
export async function promoteRun(change: Change): Promise<void> {
  const { service, tx, incident } = change;
  const run = (await unfinishedRuns(change)).find(({ status }) => status === 'queued');
  if (!run) return;
  await updateRun(tx, run.id, { rank: incident.rank, due_at: run.due_at ?? change.now });
  tx.afterCommit(() => service.queue.wake(ticketOf({ ...run, rank: incident.rank })));
}

export async function markEnded(
  change: Change,
  run: Run,
  status: EndedStatus,
  verdict: Run['verdict'],
  fellShort: boolean,
): Promise<void> {
  const { service, tx, now } = change;
  const patch = {
    status,
    verdict,
    to_mark: awaitsMark(verdict?.offers, await markedVerdictsOf(tx, [run])),
    finished_at: now,
    due_at: null,
    waits_for: null,
    activity: null,
    epoch: run.epoch + 1,
  };
  markRunEnded(change, fellShort);
  tx.afterCommit(() => service.watcher.runEnded({ ...run, ...patch }));
  return updateRun(tx, run.id, patch);
}
