import { newId } from '../../base/ids.js';
import type { Pipeline } from '../../pipeline/types.js';
import type { Ticket } from './queue.js';
import type { Change } from '../change-incident.js';
import { insertRuns } from '../../store/queries/runs.js';
import type { Run } from '../../store/tables.js';
import { countInBacklog } from './backlog.js';
import { markRunQueued } from '../operations.js';

/** `started_by` of the runs that no person asked for. */
export const AUTOMATIC = 'alert';
export const SCHEDULED = 'schedule';

export function isAutomatic(startedBy: string): boolean {
  return startedBy === AUTOMATIC || startedBy === SCHEDULED;
}

/** By severity, and within one, the runs that have begun first. A rank below 0 goes before all. */
export function queuePriority(rank: number, hasBegun: boolean): number {
  return Math.max(0, 2 * rank + (hasBegun ? 1 : 2));
}

type Ticketed = Pick<Run, 'id' | 'incident_id' | 'status' | 'rank' | 'pokes' | 'cancellation'>;

/** A run that has had a decision goes first, whatever its severity: somebody may have approved it. */
export function ticketOf({ id, incident_id, status, rank, pokes, cancellation }: Ticketed): Ticket {
  const isDecided = pokes > 0 && !cancellation;
  return { id, incident_id, priority: isDecided ? 0 : queuePriority(rank, status !== 'queued') };
}

export async function queueRun(change: Change, pipeline: Pipeline, startedBy: string): Promise<Run> {
  const { service, tx, incident, now } = change;
  const run: Run = {
    id: newId(),
    incident_id: incident.id,
    pipeline: pipeline.name,
    pipeline_sha256: pipeline.sha256,
    status: 'queued',
    rank: incident.rank,
    started_by: startedBy,
    created_at: now,
    started_at: null,
    finished_at: null,
    epoch: 0,
    pokes: 0,
    due_at: now,
    waits_for: null,
    wait_priority: null,
    worker: null,
    crashes: null,
    clock_shift: 0,
    cancellation: null,
    headline: null,
    activity: null,
    verdict: null,
    marked: null,
    to_mark: 0,
  };
  await insertRuns(tx, [run]);
  markRunQueued(change, run.id, !isAutomatic(startedBy));
  countInBacklog(change, 1);
  tx.afterCommit(() => service.queue.wake(ticketOf(run)));
  return run;
}
