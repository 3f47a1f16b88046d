// The real engine in virtual time, with scripted neighbours and a journal that keeps JSON text, as a database would.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { sleep } from '../../src/base/clock.js';
import { Masker } from '../../src/base/masker.js';
import { Slots } from '../../src/base/slots.js';
import { VirtualClock } from '../../src/base/virtual-clock.js';
import { CallError } from '../../src/engine/executor.js';
import { replayProgress, startPass } from '../../src/engine/pass.js';
import { compilePipeline } from '../../src/pipeline/compile/index.js';

export const agent = (name, keys = {}) => ({
  name,
  executor: 'gateway',
  executor_config: { agent: 'sre' },
  prompt_template: `Do ${name}.`,
  ...keys,
});
export const tool = (name, keys = {}) => ({ name, executor: 'tool', ...keys });
export const action = (name, keys = {}) => tool(name, { side_effect: true, ...keys });
export const human = (name, keys = {}) => ({ name, executor: 'human', prompt_template: 'Go ahead?', ...keys });

export const sure = (confidence, fields = {}) => ({ confidence, summary: `sure at ${confidence}`, ...fields });
export const failure = (message = 'boom', marks = {}) =>
  new CallError(message, { isRetryable: true, notSent: false, ...marks });
export const never = () => new Promise(() => {});
/** Answers after that many virtual seconds. */
export const after = (seconds, answer) => (call, world) => world.sleep(seconds).then(() => answer);

export const APPROVED = { status: 'approved', by: ['U1'] };
export const REJECTED = { status: 'rejected', by: 'U2', comment: 'not now' };

export class World {
  clock = new VirtualClock();
  masker = new Masker();
  rows = new Map();
  calls = [];
  asked = new Map();
  decisions = new Map();
  withdrawn = [];
  claims = [];
  released = [];

  /**
   * `answers` is by step path, or `path:verify`; a list is used up in order and its last answer repeats. An answer is
   * an output, an agent's text, an error to throw, or a function of the call. `decide` is by path too.
   */
  constructor(definition, options = {}) {
    this.options = options;
    this.pipeline = compilePipeline(Array.isArray(definition) ? { steps: definition } : definition, {
      executors: ['tool'],
    });
    const labels = { alertname: 'HighErrorRate', service: 'api', ...options.labels };
    this.input = {
      id: 'run-1',
      incident_id: 'incident-1',
      started_by: 'alert',
      started_at: this.clock.now(),
      mode: options.mode ?? 'live',
      source: options.source ?? 'alertmanager',
      alerts: (options.alerts ?? [labels]).map((each, index) => ({
        ...{
          fingerprint: `f${index + 1}`,
          labels: each,
          annotations: { summary: 'api is failing', ...(options.alerts && { host: `host-${index}` }) },
        },
        ...{ starts_at: '', values: {}, links: {} },
      })),
      lead: 0,
    };
  }

  get called() {
    return this.calls.map(({ step, purpose }) => (purpose === 'task' ? step : `${step}:${purpose}`));
  }

  get seconds() {
    return (this.clock.now() - this.input.started_at) / 1000;
  }

  sleep(seconds) {
    return sleep(this.clock, seconds * 1000);
  }

  start(host = {}) {
    const slots = this.options.slots && new Slots(this.options.slots);
    const executor = (isAgent) => ({
      isAgent,
      call: (call) => this.answer(call, isAgent),
      ...(slots && { acquire: ({ rank, signal }) => slots.acquire(rank, signal) }),
    });
    this.pass = startPass(this.pipeline, this.input, {
      clock: this.clock,
      journal: {
        past: this.past(),
        write: (key, value) => this.store(key, value),
        claim: async (key, value, intent) => {
          this.claims.push(intent);
          const claim = (await this.options.claim?.(intent, this)) ?? 'claimed';
          if (claim === 'claimed') await this.store(key, value);
          return claim;
        },
        release: (key, value, intent) => {
          this.released.push(intent.step);
          return this.store(key, value);
        },
      },
      executors: new Map([
        ['gateway', executor(true)],
        ['tool', executor(false)],
        ['http', executor(false)],
      ]),
      approvals: {
        ask: async (request) => this.ask(request),
        withdraw: async (key) => void this.withdrawn.push(this.asked.get(key)?.step),
      },
      env: this.options.env ?? {},
      masker: this.masker,
      stepTimeoutSeconds: 600,
      parkAfterMs: Infinity,
      ...host,
    });
    return this.pass;
  }

  /** The outcome of the current pass. */
  outcome() {
    return this.clock.drive(this.pass.outcome);
  }

  async finish() {
    const outcome = await this.outcome();
    if (outcome.state !== 'ended') throw new Error(`the pass was ${outcome.state}`);
    this.report = outcome.report;
    return outcome.result;
  }

  run(host = {}) {
    this.start(host);
    return this.finish();
  }

  /** A pass that parks as the server's do. */
  park(host = {}) {
    this.start({ parkAfterMs: 5000, ...host });
    return this.outcome();
  }

  /** Lets all happen that needs no time. */
  settle() {
    return nextTurn();
  }

  decide(step, decision) {
    const { key } = [...this.asked.values()].findLast((request) => request.step === step);
    this.decisions.set(key, decision);
    this.pass.decide(key, decision);
  }

  progress() {
    return replayProgress(this.pipeline, this.input, this.past(), this.masker);
  }

  /** In no useful order, as a table's rows may come. */
  past() {
    return new Map([...this.rows].reverse().map(([key, text]) => [key, JSON.parse(text)]));
  }

  async store(key, value) {
    if (this.rows.has(key)) throw new Error(`${key} was written twice`);
    this.rows.set(key, JSON.stringify(value));
  }

  ask(request) {
    if (!this.asked.has(request.key)) this.asked.set(request.key, request);
    return this.decisions.get(request.key) ?? this.options.decide?.[request.step] ?? null;
  }

  async answer(call, isAgent) {
    const name = call.purpose === 'verify' ? `${call.step}:verify` : call.step;
    const earlier = this.calls.filter((each) => each.name === name).length;
    this.calls.push(Object.assign(call, { name, at: this.seconds }));
    const script = [this.options.answers?.[name] ?? this.options.otherwise ?? sure(0.9)].flat();
    let answer = script[earlier] ?? script.at(-1);
    while (typeof answer === 'function') answer = await answer(call, this);
    if (answer instanceof Error) throw answer;
    const text = isAgent && typeof answer !== 'string' ? JSON.stringify(answer) : answer;
    return { answer: text, ...this.options.work };
  }
}

/** Runs a pipeline to its end. */
export async function play(definition, options = {}) {
  const world = new World(definition, options);
  const result = await world.run();
  const step = (path) => result.steps.findLast((record) => record.step === path);
  const prompt = (path) => world.calls.findLast((call) => call.name === path).prompt;
  return { ...result, world, step, prompt, called: world.called, report: world.report };
}
