import { setMaxListeners } from 'node:events';
import { expireIfOverdue } from '../incidents/approvals/settle.js';
import { measureBusyShare } from '../base/busy-share.js';
import { DAY_MS } from '../base/clock.js';
import { repeat } from '../base/repeat.js';
import { messageOf } from '../base/text.js';
import { escalateCritical } from '../incidents/escalate-critical.js';
import { findMarkedPipelines } from '../incidents/marks/alike.js';
import { addHistoryKeys } from '../incidents/history/history.js';
import { indexing } from '../incidents/search/schedule.js';
import { fireTimers } from '../incidents/timers.js';
import type { Catalog } from './pipelines/catalog.js';
import { changeIncident } from '../incidents/change-incident.js';
import type { DatabaseHealth } from './database-health.js';
import { HEARTBEAT_MS } from './pipelines/replicas.js';
import { answerQuestions, type QuestionDeps } from './questions/answer-questions.js';
import { Schedules } from './pipelines/schedules.js';
import { pauseFollower } from '../incidents/maintenance/follow-pauses.js';
import type { Service } from '../incidents/service.js';
import type { Timekeeper } from './timekeeper.js';
import { overdueApprovals } from '../store/queries/approvals.js';
import { dueIncidents } from '../store/queries/incidents.js';
import { dropOldResolves } from '../store/queries/resolves.js';
import { dropOldIncidents } from '../store/queries/retention.js';
import { countQueued } from '../store/queries/runs.js';
import type { Worker } from './worker.js';

/** Small, because a webhook's reply waits for the commit that it shares with these. */
const BATCH = 50;

interface SweepDeps extends QuestionDeps {
  worker: Worker;
  catalog: Catalog;
  database: DatabaseHealth;
  timekeeper: Timekeeper;
}

/** Does what no request causes, until the signal aborts. */
export async function sweep(deps: SweepDeps, signal: AbortSignal): Promise<void> {
  const { service, worker, catalog, database, timekeeper } = deps;
  const retentionEveryMs = Math.max(250, Math.min(60_000, (service.config.retention_days * DAY_MS) / 10));
  const every = (signal: AbortSignal, everyMs: number, name: string, task: () => Promise<unknown>): Promise<void> => {
    const onError = (error: unknown, failedLastTime: boolean): void => {
      if (!failedLastTime) service.log.warn(`${name} failed, and will be tried again: ${messageOf(error)}`);
    };
    // Each task listens to it, and past ten Node warns of a leak.
    setMaxListeners(0, signal);
    return repeat({ clock: service.clock, everyMs, signal, onError }, task);
  };
  const schedules = new Schedules(service, catalog, worker);
  service.queue.lead('sweep', async (leading) => {
    await Promise.all([
      every(leading, 250, 'expiring approvals', () => expireApprovals(service)),
      every(leading, 250, "incidents' timers", () => fireDueTimers(service)),
      every(leading, 250, 'escalating critical incidents', () => escalateCritical(service, BATCH)),
      every(leading, 2000, 'retiring schedules', () => schedules.retireRemoved()),
      every(leading, retentionEveryMs, 'retention', () => dropOld(service, timekeeper)),
      every(leading, 1000, 'indexing for search', indexing(service, measureBusyShare(), leading)),
      every(leading, 60_000, 'forgetting resolves', () => forgetResolves(service)),
      every(leading, 60_000, 'adding history keys', () => addHistoryKeys(service.store, BATCH)),
      answerQuestions(deps, AbortSignal.any([leading, signal])),
    ]);
  });
  await Promise.all([
    every(signal, 250, 'watching runs', () => worker.poll()),
    every(signal, 250, 'following pauses', pauseFollower(service, BATCH)),
    every(signal, 250, 'starting scheduled runs', () => schedules.startDue()),
    every(signal, HEARTBEAT_MS, 'the heartbeat', () => catalog.heartbeat()),
    every(signal, 250, 'keeping time', () => timekeeper.keepTime()),
    every(signal, 5000, 'checking the database', () => database.check()),
    every(signal, 1000, 'counting the queue', () => countBacklog(service)),
    every(signal, 1000, 'finding marked pipelines', () => findMarkedPipelines(service)),
    every(signal, 1000, 'counting refusals', () => service.audit.flush()),
    every(signal, 1000, 'waking lost runs', () => worker.wakeLost()),
  ]);
}

async function expireApprovals(service: Service): Promise<boolean> {
  const overdue = await overdueApprovals(service.store, { now: service.clock.now(), limit: BATCH });
  await Promise.all(
    overdue.map(({ id, incident_id }) => changeIncident(service, incident_id, (change) => expireIfOverdue(change, id))),
  );
  return overdue.length === BATCH;
}

async function fireDueTimers(service: Service): Promise<boolean> {
  const due = await dueIncidents(service.store, { now: service.clock.now(), limit: BATCH });
  await Promise.all(due.map(({ id }) => fireTimers(service, id)));
  return due.length === BATCH;
}

async function dropOld({ store, clock, config }: Service, { skippedMs }: Timekeeper): Promise<boolean> {
  const before = clock.now() - skippedMs - config.retention_days * DAY_MS;
  return (await store.write((tx) => dropOldIncidents(tx, before, BATCH))) > 0;
}

/** A resolve is kept to recognize a firing body that arrives after it, and none comes a day late. */
async function forgetResolves({ store, clock }: Service): Promise<boolean> {
  const old = { before: clock.now() - DAY_MS, limit: 20 * BATCH };
  return (await store.write((tx) => dropOldResolves(tx, old))) === old.limit;
}

async function countBacklog({ store, backlog }: Service): Promise<void> {
  backlog.size = (await countQueued(store, {}))?.count ?? 0;
}
