import { Router } from 'express';
import { Gauge } from 'prom-client';
import { isRemote } from '../executors/index.js';
import { spentToday } from '../incidents/totals/spending.js';
import { countPendingApprovals } from '../store/queries/approvals.js';
import { countLines } from '../store/queries/lines.js';
import { oldestQueued } from '../store/queries/runs.js';
import { StoreUnavailable } from '../store/store.js';
import type { HttpDeps } from './api/endpoint.js';

/** Serves the counters, and beside them the state of things as read at each scrape. */
export function metrics(deps: HttpDeps): Router {
  const { service, catalog, worker, executors, messaging, database, registry } = deps;
  const { store, clock, backlog } = service;
  const gauge = (name: string, help: string, ...labelNames: string[]): Gauge =>
    new Gauge({ name: `tocsin_${name}`, help, labelNames, registers: [registry] });
  const local: [Gauge, () => number][] = [
    [gauge('queue_depth', 'Runs that have not begun, on all replicas.'), () => Math.max(0, backlog.size)],
    [gauge('runs_active', "Runs in this replica's hands."), () => worker.busy],
    [gauge('paused', '1 while paused.'), () => Number(worker.paused)],
    [
      gauge('maintenance_pauses', 'Pauses for maintenance that are in force.'),
      () => service.pauses.inForce(service.clock.now()).length,
    ],
    [gauge('pipelines_loaded', 'Pipelines that are serving.'), () => catalog.all().length],
    [gauge('reload_successful', '0 while the pipeline files do not load.'), () => Number(catalog.problem === null)],
    [gauge('reload_timestamp_seconds', 'When the serving set was loaded.'), () => catalog.loadedAt / 1000],
    [gauge('resident_memory_bytes', 'Resident memory of this process.'), () => process.memoryUsage.rss()],
  ];
  const executorUp = gauge('executor_up', '0 if an executor hangs, or its last connection failed.', 'executor');
  const slackUp = service.config.slack.bot_token ? gauge('slack_up', '0 while Slack, or its socket, fails.') : null;
  const databaseUp = gauge('database_up', '0 if the database is damaged, or cannot be read or written.');
  const queueAge = gauge('queue_oldest_seconds', 'Age of the oldest run that has not begun.');
  const inLine = gauge('runs_in_line', 'Runs that wait for an executor, on all replicas.', 'line');
  const approvals = gauge('approvals_pending', 'Approvals that wait for a person.');
  const disagreeing = gauge('replicas_disagreeing', 'Other replicas that serve other pipelines than this one.');
  const outboxDepth = gauge('outbox_depth', 'Messages that have not been delivered.');
  const outboxAge = gauge('outbox_oldest_seconds', 'Age of the oldest message that has not been delivered.');
  const delivering = gauge('outbox_delivering', '0 while no replica is delivering messages.');
  const { daily_cost } = service.config.budget;
  const today = daily_cost ? gauge('cost_today_dollars', 'Spent since 00:00 UTC, on all replicas.') : null;
  if (daily_cost) gauge('daily_budget_dollars', 'budget.daily_cost.').set(daily_cost);

  const readStore = async (): Promise<void> => {
    const oldest = await oldestQueued(store, {});
    queueAge.set(oldest ? (clock.now() - oldest.created_at) / 1000 : 0);
    const lines = await countLines(store, {});
    inLine.reset();
    for (const { line, count } of lines) inLine.set({ line }, count);
    approvals.set((await countPendingApprovals(store, {}))?.count ?? 0);
    today?.set(await spentToday(store, clock.now()));
    disagreeing.set((await catalog.disagreements()).length);
  };

  return Router().get('/metrics', async (_request, response) => {
    for (const [metric, read] of local) metric.set(read());
    executorUp.reset();
    for (const [executor, each] of executors) {
      if (isRemote(each)) executorUp.set({ executor }, Number(each.health().state !== 'down'));
    }
    for (const executor of worker.hangs.current().keys()) executorUp.set({ executor }, 0);
    const { slack, socket, outbox } = await messaging.health();
    slackUp?.set(Number(slack.error === null && socket !== 'disconnected'));
    delivering.set(Number(outbox.delivering));
    if (outbox.depth !== null) {
      outboxDepth.set(outbox.depth);
      outboxAge.set(outbox.oldest_age_seconds);
    }
    try {
      await readStore();
      databaseUp.set(Number((await database.check()).state === 'ok'));
    } catch (error) {
      // A scrape must succeed while the database is down, or nothing could alert on that.
      if (!(error instanceof StoreUnavailable)) throw error;
      databaseUp.set(0);
    }
    response.type(registry.contentType).end(await registry.metrics());
  });
}
