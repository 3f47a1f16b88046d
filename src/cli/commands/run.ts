import type { Alert, Source } from '../../alerts/alert.js';
import type { ListedAlert } from '../../alerts/listed-alert.js';
import { matchesAll } from '../../alerts/matchers.js';
import { mostSevereFirst } from '../../alerts/severity.js';
import { systemClock } from '../../base/clock.js';
import type { Log } from '../../base/log.js';
import { messageOf } from '../../base/text.js';
import { envOf, loadConfig } from '../../config/load.js';
import { sourcesServing } from '../../config/sources/choose.js';
import type { Config } from '../../config/types.js';
import { costText } from '../../engine/cost/cost.js';
import type { Pass } from '../../engine/host.js';
import { createExecutors } from '../../executors/index.js';
import { headlineOf } from '../../incidents/new-incident.js';
import { runInMemory, whileFiring } from '../../engine/in-memory.js';
import { maskLines, plainText } from '../../base/lines.js';
import { endingLines } from '../../notify/text/endings.js';
import { ignoredBy } from '../../pipeline/route.js';
import type { Pipeline } from '../../pipeline/types.js';
import { executorsOf, precisionGates } from '../../pipeline/walk.js';
import { createMasking } from '../../config/masking.js';
import { readAlertOption } from '../alert-option.js';
import { Keyboard } from '../keyboard.js';
import type { CommonOptions } from '../command.js';
import { loadPipelineFile } from '../offline.js';
import { ProgressDisplay, stepLine } from '../progress.js';
import { askApproval, confirmSideEffect } from '../questions.js';
import { indent, painter, print, printJson, safe, UsageError } from '../terminal.js';
import { withInnerScores } from '../../engine/inner-scores.js';
import { hasPassed } from '../../engine/passed.js';
import { scheduledAlert } from '../../incidents/schedules/scheduled-alert.js';
import { readRelatedOption } from '../related.js';

/** The keys of the config whose variables must be set, for any run and for one that uses each executor. */
const ALWAYS_NEEDED = ['mode', 'tls', 'redact', 'prices', 'runs.step_timeout_seconds'];
const NEEDED_BY = new Map([
  ['gateway', ['executors.gateway']],
  ['openclaw', ['executors.openclaw', 'database']],
  ['agent', ['agents', 'providers', 'mcp_servers', 'sources']],
  ['tool', ['mcp_servers', 'sources']],
]);
/** npm passes a terminal's Ctrl-C on, so it comes twice. */
const SAME_KEYSTROKE_MS = 300;

/** `tocsin run`. Resolves to the exit code. */
export async function run(
  options: CommonOptions & { alert?: string; related?: string },
  file: string,
): Promise<number> {
  const { pipeline, plugins } = await loadPipelineFile(options.config, file);
  const needed = [...executorsOf(pipeline.steps)].flatMap((executor) => NEEDED_BY.get(executor) ?? []);
  const config = loadConfig({
    path: options.config,
    env: process.env,
    offline: true,
    needed: [...ALWAYS_NEEDED, ...needed],
  });
  const env = envOf(config, process.env);
  if (options.alert === undefined && !pipeline.schedule) {
    throw new UsageError(`required option '--alert <file>' not specified: ${pipeline.name} has no schedule`);
  }
  const saved = options.alert === undefined ? null : await readAlertOption(options.alert, config);
  const source: Source = saved?.source ?? 'schedule';

  const { masker, redactAlert, hideVariables } = createMasking(config);
  hideVariables(pipeline, env);
  const progress = new ProgressDisplay(masker);
  const { log } = progress;
  process.on('exit', () => progress.close());
  const chosen = saved ? chooseAlerts(saved.alerts, pipeline, config, log) : [scheduledAlert(pipeline, Date.now())];
  const alerts = mostSevereFirst(chosen.map(redactAlert));
  const deviceKey = (create: () => string): Promise<string> => storedDeviceKey(config, create, log);
  const executors = new Map([
    ...createExecutors(config, { clock: systemClock, log, masker, network: config.network, deviceKey }),
    ...plugins,
  ]);
  if (precisionGates(pipeline.steps).length > 0) {
    log.warn('`run` reads no marks, so min_precision escalates. Give marks to `tocsin test` to try what follows.');
  }
  const keyboard = new Keyboard(progress, options.alert === '-');

  const start = {
    started_by: 'terminal',
    mode: pipeline.mode ?? config.mode,
    source,
    alerts,
    related: options.related === undefined ? undefined : masker.value(readRelatedOption(options.related)),
    ...sourcesServing(config.sources, alerts),
  };
  const { pass, ended } = runInMemory(pipeline, start, {
    clock: systemClock,
    executors,
    env,
    masker,
    stepTimeoutSeconds: config.runs.step_timeout_seconds,
    prices: config.prices,
    observer: progress,
    ask: whileFiring(alerts, askApproval(keyboard)),
    confirm: confirmSideEffect(keyboard),
  });
  cancelOnSignals(pass, log);
  // A stray promise in a plugin must not end the process while a side effect is in flight.
  process.on('unhandledRejection', (error) => log.error(`unhandled: ${messageOf(error)}`));
  const { result: recorded, report } = await ended.finally(() => progress.close());
  const result = { ...recorded, steps: withInnerScores(recorded.steps) };

  if (options.json) printJson(result);
  else {
    const isShown = process.stdout.isTTY && process.stderr.isTTY;
    const paint = painter();
    for (const step of isShown ? [] : result.steps) print(stepLine(step, paint));
    const { title } = headlineOf(alerts[0] as Alert).headline;
    const [head = '', ...rest] = safe(plainText(maskLines(endingLines(title, result, report), masker.text))).split(
      '\n',
    );
    const cost = result.cost ? [`Cost: ${safe(costText(result.cost))}`] : [];
    print(`\n${paint('bold', head)}\n${indent([...rest, ...cost, `Status: ${result.status}`].join('\n'))}`);
  }
  await Promise.allSettled([...executors.values()].map(async (executor) => executor.close?.()));
  if (source === 'schedule') return hasPassed({ result, report }) ? 0 : 1;
  return result.status === 'completed' || result.status === 'stopped' ? 0 : 1;
}

/** The firing alerts that the service could route to this pipeline. If there are none, all that fire. */
function chooseAlerts(listed: ListedAlert[], { trigger }: Pipeline, config: Config, log: Log): Alert[] {
  const firing = listed.filter((each) => each.firing && !each.unreadable).map(({ alert }) => alert);
  if (firing.length === 0) {
    const unreadable = listed.find((each) => each.unreadable)?.alert.annotations.summary;
    throw new UsageError(`--alert: ${unreadable ?? 'all of its alerts are resolved, so there is nothing to run for'}`);
  }
  const own = firing.filter(
    ({ labels }) => !ignoredBy(config.ignore, labels) && matchesAll(trigger?.matchers ?? [], labels),
  );
  if (own.length === 0) log.warn('the service would not start this pipeline for this alert; `tocsin route` says why');
  else if (own.length < firing.length) log.warn(`only ${own.length} of ${firing.length} firing alerts fit its trigger`);
  return own.length > 0 ? own : firing;
}

/** OpenClaw has paired with the service's key. Nothing else opens the database, and a running service may hold it. */
async function storedDeviceKey(config: Config, create: () => string, log: Log): Promise<string> {
  const database = new (await import('../doctor/database.js')).DatabaseCheck(config.database.url, config.network.trust);
  const [finding] = await database.examine();
  const stored = await database.deviceKey(create);
  if (!stored)
    log.warn(`OpenClaw gets a throwaway device key, since the database has none to give: ${finding?.detail ?? ''}`);
  return stored ?? create();
}

function cancelOnSignals(pass: Pass, log: Log): void {
  let cancelledAt = Infinity;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      if (performance.now() - cancelledAt > SAME_KEYSTROKE_MS) {
        log.warn('left at once; check by hand any side effect that was in flight');
        process.exit(1);
      }
      if (cancelledAt < Infinity) return;
      cancelledAt = performance.now();
      pass.cancel({ reason: `the run was cancelled by ${signal === 'SIGINT' ? 'Ctrl-C' : signal}`, soft: false });
      log.warn('cancelling; a write in flight is left to finish, unless you press Ctrl-C again');
    });
  }
}
