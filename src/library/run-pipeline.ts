import { resolve } from 'node:path';
import type { Alert, Labels } from '../alerts/alert.js';
import { fingerprintOf } from '../alerts/fingerprint.js';
import { systemClock } from '../base/clock.js';
import { Network } from '../base/connections.js';
import { Masker } from '../base/masker.js';
import { readCertificates, Trust } from '../base/network/trust.js';
import { isoTime } from '../base/text.js';
import { mapValues, own } from '../base/values.js';
import { withFiles } from '../base/variables.js';
import type { Prices } from '../engine/cost/prices.js';
import { type CustomExecutor, customExecutor } from '../engine/custom-executor.js';
import type { Executor } from '../engine/executor.js';
import { withInnerScores } from '../engine/inner-scores.js';
import type { RunResult } from '../engine/result.js';
import type { ScoredMark } from '../engine/trust/calibrate.js';
import { standingOf } from '../engine/trust/standing.js';
import { addCredentials } from '../pipeline/request/credentials.js';
import { printValue } from '../pipeline/template/index.js';
import { type Approve, askCaller } from './approvals.js';
import { compiled } from './compiled.js';
import { runInMemory } from '../engine/in-memory.js';
import { checkMarkedNames, checkOptions } from './options.js';

export interface RunOptions {
  alert?: { labels?: Labels; annotations?: Labels };
  /** The first `previous_output.summary`. */
  input?: string;
  /** By the name that steps give as their `executor`. `http` and `tool` are built in. */
  executors?: Record<string, CustomExecutor>;
  /** The folder of the shared steps that `use` names. */
  steps_dir?: string;
  /** For `tool` steps, as in the config. What a run opens is closed when it ends. */
  sources?: Record<string, object>;
  mcp_servers?: Record<string, object>;
  /** Decides `human` steps. Without it, a run that reaches one escalates. */
  approve?: Approve;
  /** For `min_precision` gates, by the name of the step or group, oldest first. Without them such a gate escalates. */
  marks?: Record<string, readonly ScoredMark[]>;
  /** As in the config, for the tokens that executors give to `reportUsage`. */
  prices?: Prices;
  /** Cancels the run. A write in flight is left to finish. */
  signal?: AbortSignal;
  /** Where `${VAR}` is looked up; `process.env` by default. */
  env?: Record<string, string | undefined>;
  /** `ca_file` names a PEM file of CAs that `http` steps trust besides Node's own. */
  tls?: { ca_file?: string };
}

const STEP_TIMEOUT_SECONDS = 600;

/** By CA file, so that runs share their connections. */
const networks = new Map<string, Network>();

function networkFor(written: string): Network {
  const caFile = written && resolve(written);
  if (caFile && !networks.has(caFile)) readCertificates(caFile);
  const network = networks.get(caFile) ?? new Network(process.env, new Trust(caFile));
  networks.set(caFile, network);
  return network;
}

function httpExecutor(network: Network): Executor {
  return {
    isAgent: false,
    call: async (call) => (await import('../executors/http.js')).createHttpExecutor(network).call(call),
  };
}

/**
 * Runs a pipeline once, in memory. It throws only for an invalid definition or option; all else is in the result.
 *
 * @example
 * const result = await runPipeline(
 *   { steps: [{ name: 'triage', executor: 'mine', prompt_template: 'What is wrong with {{ labels.service }}?' }] },
 *   { alert: { labels: { service: 'api' } }, executors: { mine: async () => ({ confidence: 0.9, summary: 'DNS' }) } },
 * );
 */
export async function runPipeline(definition: object, options: RunOptions = {}): Promise<RunResult> {
  checkOptions(options);
  const { alert, signal } = options;
  const marks = options.marks ?? {};
  const env = withFiles(options.env ?? process.env, '.');
  const custom = Object.entries(options.executors ?? {}).map(([name, run]) => [name, customExecutor(run)] as const);
  const masker = new Masker();
  const network = networkFor(options.tls?.ca_file ?? '');
  const alerts = alert ? [alertOf(alert, systemClock.now())] : [];
  const { sources, mcp_servers } = options;
  const tools =
    (sources ?? mcp_servers) &&
    (await import('./tools.js')).openTools({ sources, mcp_servers }, alerts, { env, masker, network });
  const pipeline = compiled(definition, {
    executors: Object.keys(options.executors ?? {}),
    mcpServers: tools?.mcpServers,
    stepsDir: options.steps_dir ? resolve(options.steps_dir) : undefined,
  });
  checkMarkedNames(Object.keys(marks), pipeline);
  addCredentials(masker, pipeline, env);
  const start = {
    started_by: 'library',
    mode: pipeline.mode ?? 'live',
    source: 'manual' as const,
    alerts,
    sources: tools?.sources,
    input: options.input,
  };
  const { pass, ended } = runInMemory(pipeline, start, {
    clock: systemClock,
    executors: new Map([
      ['http', httpExecutor(network)],
      ...(tools ? [['tool', tools.executor] as const] : []),
      ...custom,
    ]),
    ask: askCaller(options.approve, masker),
    standing: (question) => Promise.resolve(standingOf(own(marks, question.name)?.toReversed() ?? [], question)),
    env,
    masker,
    prices: options.prices ?? {},
    stepTimeoutSeconds: STEP_TIMEOUT_SECONDS,
  });

  const forget = signal && onAbort(signal, () => pass.cancel({ reason: 'the caller cancelled the run', soft: false }));
  const { result } = await ended.finally(forget).finally(() => tools?.executor.close?.());
  return { ...result, steps: withInnerScores(result.steps) };
}

function alertOf(given: NonNullable<RunOptions['alert']>, now: number): Alert {
  // Labels are text, as from any sender, even if the caller wrote `code: 503`.
  const labels = mapValues(given.labels ?? {}, (value) => printValue(value));
  const annotations = mapValues(given.annotations ?? {}, (value) => printValue(value));
  return { fingerprint: fingerprintOf(labels), labels, annotations, starts_at: isoTime(now), values: {}, links: {} };
}

const listeners = new WeakMap<AbortSignal, Set<() => void>>();

/** One listener a signal, however many runs share it: Node warns past ten, and adding each takes longer than the last. */
function onAbort(signal: AbortSignal, callback: () => void): () => void {
  const callbacks = listeners.get(signal) ?? new Set();
  if (!listeners.has(signal)) {
    listeners.set(signal, callbacks);
    signal.addEventListener('abort', () => callbacks.forEach((each) => each()), { once: true });
  }
  callbacks.add(callback);
  if (signal.aborted) callback();
  return () => callbacks.delete(callback);
}
