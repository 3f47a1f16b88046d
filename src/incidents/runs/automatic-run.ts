import { backlogSize } from './backlog.js';
import { AUTOMATIC, queueRun } from './queue-run.js';
import { unfinishedRuns } from './control.js';
import { type Change, followUpAt, emit } from '../change-incident.js';
import type { IncidentEvent } from '../events.js';
import type { Incident } from '../../store/tables.js';

const DAY_MS = 86_400_000;

/**
 * Queues one run for all the alerts that none has covered, if that is due, and then tells `event`, so that the
 * message can say what became of the run. Resolves to the new run's id.
 */
export async function runIfDue(change: Change, event: IncidentEvent | null): Promise<string | null> {
  const { service, incident, now } = change;
  if ((followUpAt(incident, service.config) ?? Infinity) <= now) return startRun(change, event, true);
  if (event) await emit(change, event);
  return null;
}

/**
 * Like `runIfDue`, but it waits for neither a timer nor the run under way, which goes on beside the new one. The day's
 * limit holds only if the rise `isFlapping`, or else one severe alert that comes and goes would start runs without end.
 */
export async function runForRise(change: Change, event: IncidentEvent, isFlapping: boolean): Promise<string | null> {
  const isQueued = (await unfinishedRuns(change)).some(({ status }) => status === 'queued');
  return change.incident.has_news && !isQueued ? startRun(change, event, isFlapping) : runIfDue(change, event);
}

async function startRun(change: Change, event: IncidentEvent | null, isCounted: boolean): Promise<string | null> {
  const { service, incident } = change;
  incident.has_news = 0;
  const pipeline = service.pipelines.named(incident.pipeline ?? '');
  incident.no_run = pipeline ? admit(change, isCounted) : 'pipeline_removed';
  const run = pipeline && incident.no_run === null ? await queueRun(change, pipeline, AUTOMATIC) : null;
  await emit(change, event ?? { kind: 'changed' });
  const firstTooMany = incident.runs_today === service.config.incidents.max_runs_per_day + 1;
  if (incident.no_run === 'flapping' && firstTooMany) await emit(change, { kind: 'flapping' });
  return run?.id ?? null;
}

/** Counts the run against the day's limit, and says why it may not start, if so. */
function admit(change: Change, isCounted: boolean): Incident['no_run'] {
  const { service, incident, now } = change;
  if (backlogSize(change) >= service.config.runs.max_queued) return 'queue_full';
  if (!isCounted) return null;
  if (now - incident.day_started_at >= DAY_MS) {
    incident.day_started_at = now;
    incident.runs_today = 0;
  }
  return ++incident.runs_today > service.config.incidents.max_runs_per_day ? 'flapping' : null;
}
