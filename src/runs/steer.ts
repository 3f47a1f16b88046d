// What can be done to an incident's unfinished run from outside its worker.
import type { Cancellation } from '../engine/host.js';
import type { EndedStatus } from '../engine/result.js';
import type { Change } from '../service/change-incident.js';
import { lockRun, updateRun } from '../store/runs.js';
import type { Run } from '../store/tables.js';
import { ticketOf } from './queue-run.js';

async function unfinishedRun({ tx, incident }: Change): Promise<Run | undefined> {
  return incident.run_unfinished && incident.run_id ? lockRun(tx, { id: incident.run_id }) : undefined;
}

async function poke({ service, tx, now }: Change, run: Run, patch?: Partial<Run>): Promise<void> {
  await updateRun(tx, run.id, { ...patch, pokes: run.pokes + 1, due_at: now });
  tx.afterCommit(() => {
    service.poked(run.id);
    // A running one is in a worker's hands, which checks for pokes before it lets go.
    if (run.status === 'waiting') service.queue.wake(ticketOf(run));
  });
}

/** One of its approvals was settled. */
export async function pokeRun(change: Change): Promise<void> {
  const run = await unfinishedRun(change);
  if (run) await poke(change, run);
}

export async function cancelRun(change: Change, cancellation: Cancellation): Promise<void> {
  const run = await unfinishedRun(change);
  if (run?.status === 'queued') {
    const ended_by = { step: null, action: 'cancel', reason: cancellation.reason } as const;
    await markEnded(change, run, 'cancelled', { ended_by, confidence: null, summary: null });
    change.service.backlog.size--;
  } else if (run && (run.cancellation?.soft ?? true)) {
    await poke(change, run, { cancellation });
  }
}

/** A more severe alert has joined, so a run that is still queued moves up. */
export async function promoteRun(change: Change): Promise<void> {
  const { service, tx, incident } = change;
  const run = await unfinishedRun(change);
  if (run?.status !== 'queued') return;
  await updateRun(tx, run.id, { rank: incident.rank });
  tx.afterCommit(() => service.queue.wake(ticketOf({ ...run, rank: incident.rank })));
}

export function markEnded(change: Change, run: Run, status: EndedStatus, verdict: Run['verdict']): Promise<void> {
  const { service, tx, incident, now } = change;
  const patch = { status, verdict, finished_at: now, due_at: null, activity: null, epoch: run.epoch + 1 };
  incident.run_unfinished = 0;
  incident.run_fell_short = status === 'escalated' || status === 'failed' ? 1 : 0;
  tx.afterCommit(() => service.watcher.runEnded({ ...run, ...patch }));
  return updateRun(tx, run.id, patch);
}
