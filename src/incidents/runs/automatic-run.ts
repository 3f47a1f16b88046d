import { CRITICAL } from '../../alerts/severity.js';
import { backlogSize } from './backlog.js';
import { AUTOMATIC, queueRun } from './queue-run.js';
import { unfinishedRuns } from './control.js';
import { type Change, followUpAt, emit } from '../change-incident.js';
import { countRunToday, skipRun } from '../operations.js';
import { holdAlerts, leavesNothingToTriage } from '../maintenance/hold.js';

/** Some alert has had no run, none is under way, and `rerun_after_seconds` have passed. */
export function isRunDue({ service, incident, now }: Change): boolean {
  return (followUpAt(incident, service.config) ?? Infinity) <= now;
}

/** A rise in severity waits for neither the timer nor the run under way, which goes on beside the new one. */
export async function isRunDueForRise(change: Change): Promise<boolean> {
  const isQueued = (await unfinishedRuns(change)).some(({ status }) => status === 'queued');
  return change.incident.has_news === 1 && !isQueued;
}

/** Queues one run for all the alerts that none has covered, and resolves to its id. Otherwise it records why not. */
export async function startAutomaticRun(change: Change, countsToday: boolean): Promise<string | null> {
  const { service, incident } = change;
  const { runs, incidents } = service.config;
  const pipeline = service.pipelines.named(incident.pipeline ?? '');
  // A critical run goes ahead of the backlog, and without one nobody would be called until the alert's deadline.
  const mostQueued = runs.max_queued * (incident.rank === CRITICAL ? 2 : 1);
  if (!pipeline) skipRun(change, 'pipeline_removed');
  else if (leavesNothingToTriage(await holdAlerts(change))) skipRun(change, 'paused');
  else if (backlogSize(change) >= mostQueued) skipRun(change, 'queue_full');
  else if (countsToday && countRunToday(change) > incidents.max_runs_per_day) {
    skipRun(change, 'flapping');
    if (incident.runs_today === incidents.max_runs_per_day + 1) emit(change, { kind: 'flapping' });
  } else return (await queueRun(change, pipeline, AUTOMATIC)).id;
  return null;
}
