import { newId } from '../base/ids.js';
import type { Pipeline } from '../pipeline/types.js';
import type { Ticket } from '../queue/queue.js';
import type { Change } from '../service/change-incident.js';
import { insertRuns } from '../store/runs.js';
import type { Run } from '../store/tables.js';
import { countInBacklog } from './backlog.js';

/** `started_by` of a run that no person asked for. */
export const AUTOMATIC = 'alert';

/** Runs that have begun go first: somebody may have just approved or cancelled them. */
export function ticketOf({
  id,
  incident_id,
  status,
  rank,
}: Pick<Run, 'id' | 'incident_id' | 'status' | 'rank'>): Ticket {
  return { id, incident_id, priority: status === 'queued' ? 1 + rank : 0 };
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
  };
  await insertRuns(tx, [run]);
  incident.run_id = run.id;
  incident.run_unfinished++;
  incident.run_fell_short = 0;
  incident.no_run = null;
  incident.has_news = 0;
  countInBacklog(change, 1);
  tx.afterCommit(() => service.queue.wake(ticketOf(run)));
  return run;
}
