import { expireIfOverdue } from '../incidents/approvals/settle.js';
import { sleep } from '../base/clock.js';
import { messageOf } from '../base/text.js';
import { escalateCritical } from '../incidents/escalate-critical.js';
import { fireTimers } from '../incidents/timers.js';
import type { Catalog } from './pipelines/catalog.js';
import { changeIncident } from '../incidents/change-incident.js';
import type { DatabaseHealth } from './database-health.js';
import { HEARTBEAT_MS } from './pipelines/replicas.js';
import type { Service } from '../incidents/service.js';
import type { Timekeeper } from './timekeeper.js';
import { overdueApprovals } from '../store/queries/approvals.js';
import { dueIncidents } from '../store/queries/incidents.js';
import { dropOldResolves } from '../store/queries/resolves.js';
import { dropOldIncidents } from '../store/queries/retention.js';
import { countQueued } from '../store/queries/runs.js';
import type { Worker } from './worker.js';

/** Resolves to true when there is more to do at once. */
type PeriodicTask = () => Promise<unknown>;

/** Small, because intake shares these commits. */
const BATCH = 50;
const DAY_MS = 86_400_000;

interface SweepParts {
  service: Service;
  worker: Worker;
  catalog: Catalog;
  database: DatabaseHealth;
  timekeeper: Timekeeper;
}

/** Does what no request causes, until the signal aborts. */
export async function sweep(parts: SweepParts, signal: AbortSignal): Promise<void> {
  const { service, worker, catalog, database, timekeeper } = parts;
  const retentionEveryMs = Math.max(250, Math.min(60_000, (service.config.retention_days * DAY_MS) / 10));
  service.queue.lead('sweep', async (leading) => {
    await Promise.all([
      repeat(service, leading, 250, 'expiring approvals', () => expireApprovals(service)),
      repeat(service, leading, 250, "incidents' timers", () => fireDueTimers(service)),
      repeat(service, leading, 250, 'escalating critical incidents', () => escalateCritical(service, BATCH)),
      repeat(service, leading, retentionEveryMs, 'retention', () => dropOld(service, timekeeper)),
      repeat(service, leading, 60_000, 'forgetting resolves', () => forgetResolves(service)),
    ]);
  });
  await Promise.all([
    repeat(service, signal, 250, 'watching runs', () => worker.look()),
    repeat(service, signal, HEARTBEAT_MS, 'the heartbeat', () => catalog.heartbeat()),
    repeat(service, signal, 250, 'keeping time', () => timekeeper.keepTime()),
    repeat(service, signal, 5000, 'checking the database', () => database.check()),
    repeat(service, signal, 1000, 'counting the queue', () => countBacklog(service)),
    repeat(service, signal, 1000, 'waking lost runs', () => worker.wakeLost()),
  ]);
}

async function repeat(
  service: Service,
  signal: AbortSignal,
  everyMs: number,
  name: string,
  task: PeriodicTask,
): Promise<void> {
  let failing = false;
  while (!signal.aborted) {
    try {
      const more = await task();
      failing = false;
      if (more === true) continue;
    } catch (error) {
      if (!failing) service.log.warn(`${name} failed, and will be tried again: ${messageOf(error)}`);
      failing = true;
    }
    await sleep(service.clock, everyMs, signal);
  }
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

/** No body is a day late. */
async function forgetResolves({ store, clock }: Service): Promise<boolean> {
  const old = { before: clock.now() - DAY_MS, limit: 20 * BATCH };
  return (await store.write((tx) => dropOldResolves(tx, old))) === old.limit;
}

async function countBacklog({ store, backlog }: Service): Promise<void> {
  backlog.size = (await countQueued(store, {}))?.count ?? 0;
}
