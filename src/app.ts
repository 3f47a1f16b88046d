// The one place that wires the service together.
import type { AddressInfo } from 'node:net';
import { dirname } from 'node:path';
import { type Clock, systemClock, waitAtMost } from './base/clock.js';
import type { Log } from './base/log.js';
import { WakeUp } from './base/repeat.js';
import { hasOwnTokens } from './config/auth.js';
import { envOf, loadOptions } from './config/load.js';
import { createLog } from './config/logger.js';
import { loadPlugins } from './config/plugins.js';
import { type TokenFiles, tokenFiles, withGeneratedTokens } from './config/tokens.js';
import type { Config } from './config/types.js';
import type { Executor } from './engine/executor.js';
import type { Host } from './engine/host.js';
import { createExecutors } from './executors/index.js';
import type { HttpDeps } from './web/api/endpoint.js';
import { closeServer, createRoutes, listen } from './web/server.js';
import { dropStaleSessions } from './web/session-credentials.js';
import { checkAlerts } from './incidents/alertmanager/alert-checks.js';
import { watchSilences } from './incidents/outages/silences.js';
import { AuditLog } from './incidents/audit/audit-log.js';
import { addressUrl } from './notify/text/links.js';
import { slackChannel } from './notify/channels/slack/index.js';
import { webhookChannel } from './notify/channels/webhook/index.js';
import { OutboxNotifier } from './notify/notifier.js';
import { startMessaging } from './notify/start.js';
import type { Pipeline } from './pipeline/types.js';
import { openQueue } from './worker/queue/open.js';
import { connectAlertmanager } from './incidents/alertmanager/client.js';
import { Catalog } from './worker/pipelines/catalog.js';
import { createMasking } from './config/masking.js';
import { DatabaseHealth } from './worker/database-health.js';
import { Replicas } from './worker/pipelines/replicas.js';
import { Pauses } from './incidents/maintenance/pauses.js';
import type { Service } from './incidents/service.js';
import { Spending } from './incidents/totals/spending.js';
import { Timekeeper } from './worker/timekeeper.js';
import { filesKey, watchPipelines } from './worker/pipelines/watch.js';
import { openStore, sqlitePath } from './store/open.js';
import { settleDeviceKey } from './store/queries/settings.js';
import { startTelemetry } from './web/telemetry/index.js';
import { sweep } from './worker/sweep.js';
import { Worker } from './worker/worker.js';

interface AppOptions {
  config: Config;
  env: Host['env'];
  /** In place of the system's clock, and of PostgreSQL's. */
  clock?: Clock;
  /** In place of the config's log. */
  log?: Log;
  /** In place of the executors of the same names. */
  executors?: ReadonlyMap<string, Executor>;
  /** What to warn of whenever another set of pipelines begins to serve. */
  warnings?: (pipelines: Pipeline[]) => string[];
}

export interface App extends HttpDeps {
  url: string;
  /** Where the generated tokens are, if the config has none. */
  tokenFiles: TokenFiles | null;
  /** Finishes or checkpoints the calls in flight, and takes alerts until they have. */
  stop(): Promise<void>;
}

const FLUSH_MESSAGES_MS = 2000;
const LEAVE_MS = 1000;

export async function startApp(options: AppOptions): Promise<App> {
  const undo: (() => Promise<unknown>)[] = [];
  const stop = async (): Promise<void> => {
    for (let step = undo.pop(); step; step = undo.pop()) await step();
  };
  try {
    return { ...(await wire(options, (step) => undo.push(step))), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** `onStop` takes the steps of the shutdown, last first. */
async function wire(options: AppOptions, onStop: (step: () => Promise<unknown>) => void): Promise<Omit<App, 'stop'>> {
  const env = envOf(options.config, options.env);
  const { network } = options.config;
  const store = await openStore(options.config.database.url, network.trust);
  onStop(() => store.close());

  const database = sqlitePath(options.config.database.url);
  const tokens = !hasOwnTokens(options.config.auth) && database ? tokenFiles(dirname(database)) : null;
  const config = tokens ? withGeneratedTokens(options.config, tokens) : options.config;
  const { masker, redactAlert, hideVariables } = createMasking(config);
  const log = options.log ?? createLog(config.log, masker);

  const timekeeper = new Timekeeper({
    store,
    log,
    source: options.clock ?? systemClock,
    trustsDatabase: !options.clock,
    reopenWindowMs: config.incidents.reopen_window_seconds * 1000,
  });
  await timekeeper.start();
  const { clock } = timekeeper;

  const telemetry = await startTelemetry(env, network, log);
  onStop(() => telemetry.close());

  const plugins = await loadPlugins(config);
  const deviceKey = (create: () => string): Promise<string> => settleDeviceKey(store, create());
  const builtIn = createExecutors(config, { clock, log, masker, network, deviceKey });
  const executors = new Map([...builtIn, ...plugins, ...(options.executors ?? [])]);
  onStop(() => Promise.all([...executors.values()].map(async (executor) => executor.close?.())));

  const loaded = filesKey(config);
  const catalog = new Catalog({
    dir: config.pipelines_dir,
    options: loadOptions(config, [...plugins.keys()]),
    store,
    replicas: new Replicas(store, clock, database === null),
    clock,
    log,
    prepare(pipeline) {
      hideVariables(pipeline, env);
      telemetry.watcher.pipelineLoaded(pipeline);
    },
    warningsOf: (pipelines) => options.warnings?.(pipelines) ?? [],
  });
  await catalog.start();
  // If this fails, the others miss its heartbeats instead.
  onStop(() => waitAtMost(clock, LEAVE_MS, Promise.allSettled([catalog.leave()])));

  const queue = await openQueue(config, clock, log);
  onStop(() => queue.stop());
  const channels = { chat: slackChannel(config.slack), webhook: webhookChannel(env) };
  const pauses = new Pauses();
  await pauses.refresh(store);
  const notifier = new OutboxNotifier({ config, clock, log, masker, channels, pauses, pipelines: catalog });
  const service: Service = {
    config,
    env,
    clock,
    log,
    store,
    queue,
    notifier,
    watcher: telemetry.watcher,
    masker,
    pipelines: catalog,
    alertmanager: config.alertmanager.url ? connectAlertmanager(config.alertmanager.url, network) : null,
    redactAlert,
    backlog: { size: 0 },
    markedPipelines: new Set(),
    wakeUps: { decisions: new WakeUp(), alertChecks: new WakeUp(), questions: new WakeUp() },
    pauses,
    groups: channels.chat,
    spending: new Spending({ config, store, clock, log }),
    audit: new AuditLog({ store, clock, masker, log }),
  };
  onStop(() => waitAtMost(clock, LEAVE_MS, Promise.allSettled([service.audit.flush()])));
  const workerDeps = { service, catalog, executors, env };
  const worker = new Worker(workerDeps);
  const messaging = startMessaging(service, notifier);
  onStop(() => messaging.stop(FLUSH_MESSAGES_MS));

  const deps = {
    ...workerDeps,
    worker,
    messaging,
    database: new DatabaseHealth(service),
    registry: telemetry.registry,
  };
  const stopping = new AbortController();
  const { signal } = stopping;
  const routes = createRoutes(deps, signal, async (auth) =>
    (await import('./web/console/index.js')).consoleRoutes(deps, auth),
  );
  const server = await listen(routes, config.server);
  onStop(() => closeServer(server));
  const { address, port } = server.address() as AddressInfo;
  notifier.listeningOn(port);

  const tasks = [
    sweep({ ...deps, timekeeper }, signal),
    watchPipelines(deps, { folders: config, loaded, clock, signal }),
    checkAlerts(service, signal),
    watchSilences(service, signal),
    dropStaleSessions(service),
  ];
  onStop(() => {
    stopping.abort();
    return Promise.all([worker.stop(config.server.shutdown_grace_seconds * 1000), ...tasks]);
  });
  await worker.start();
  return { ...deps, url: addressUrl(address, port), tokenFiles: tokens };
}
