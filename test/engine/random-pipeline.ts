// Random nested pipelines, and a world whose every answer and delay follows from a seed.
import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { action, agent, APPROVED, failure, human, never, REJECTED, sure, World } from './world.js';

const oneOf = fc.constantFrom;
const rarely = (value) => fc.option(value, { nil: undefined });
const errorKeys = {
  on_error: oneOf('stop', 'continue', 'retry'),
  max_retries: oneOf(0, 1, 2),
  retry_delay_seconds: oneOf(0, 1, 7),
};

/** With `timeouts`, a restart can change who wins a race, since a call that is sent again gets its time again. */
export function pipelines({ timeouts }) {
  const timeout_seconds = timeouts ? oneOf(undefined, undefined, 3, 12) : oneOf(undefined);
  const verifier = rarely(oneOf(undefined, { executor: 'gateway', executor_config: { agent: 'sceptic' } }));
  const max_concurrency = oneOf(undefined, 1, 2);
  const group = {
    join: oneOf('all_must_pass', 'any_must_pass', 'weighted_average'),
    on_failure: oneOf('fail_fast', 'fail_all', 'partial_ok'),
    on_low_confidence: oneOf('escalate', 'abort', 'proceed'),
    max_concurrency,
    timeout_seconds,
  };
  const over = oneOf([], [1], [1, 2], [1, 2, 3]);
  const read = fc
    .record({ ...errorKeys, verifier, timeout_seconds })
    .map((keys) => agent('', { ...keys, side_effect: false }));
  const write = fc.record({ ...errorKeys, timeout_seconds }).map((keys) => action('', keys));
  const ask = oneOf('abort', 'stop').map((on_reject) => human('', { executor_config: { on_reject } }));
  const end = oneOf('escalated', 'aborted', 'stopped').map((status) => ({
    end: { status, when: 'previous_output.odd' },
  }));

  // The loader wants no approval beside a side effect, and one inside any `repeat` that has a side effect.
  const entry = (depth, may) => {
    const leaves = [read, read, read, end, ...(may.write ? [write, write] : []), ...(may.ask ? [ask] : [])];
    if (depth === 0) return fc.oneof(...leaves);
    const steps = (allowed = may, minLength = 1) => fc.array(entry(depth - 1, allowed), { minLength, maxLength: 3 });
    const kind = (name, keys) => fc.record({ [name]: fc.record(keys) });
    const inner = steps();
    return fc.oneof(
      fc.oneof(...leaves),
      kind('parallel', {
        ...group,
        steps: fc.oneof(steps({ ...may, ask: false }, 2), steps({ ...may, write: false }, 2)),
      }),
      kind('fan_out', { ...group, over, steps: inner }),
      kind('loop', { over, parallel: fc.boolean(), steps: inner }),
      fc.oneof(
        kind('if', { condition: oneOf('previous_output.odd', 'true'), then: inner, else: inner }),
        kind('route', { on: oneOf('1', '2'), cases: fc.record({ 1: inner }), on_error: oneOf('stop', 'continue') }),
      ),
      kind('repeat', {
        until: oneOf('previous_output.odd', 'repeat_index == 1'),
        max_iterations: oneOf(2),
        delay_seconds: oneOf(0, 9),
        steps: may.ask ? inner.map((rest) => [human(''), ...rest]) : steps({ ...may, write: false }),
      }),
    );
  };
  return fc
    .record({
      steps: fc.array(entry(3, { write: true, ask: true }), { minLength: 1, maxLength: 3 }),
      budget: oneOf(undefined, undefined, undefined, { max_tokens: 60 }),
    })
    .map((definition) => {
      let count = 0;
      return JSON.parse(JSON.stringify(definition, (key, value) => (key === 'name' ? `s${count++}` : value)));
    });
}

export class RandomWorld extends World {
  /** Keys of calls whose results the journal holds. */
  finished = new Set();
  resent = [];
  writes = 0;
  due = new Map();

  constructor(definition, seed, options = {}) {
    super(definition, {
      ...options,
      work: { usage: { input_tokens: 9, output_tokens: 1 } },
      otherwise: (call) => this.scripted(call),
      claim: ({ step, approved }) => {
        const decision = this.pick(`claim ${step}`, [...Array(12).fill('claimed'), ...(options.refusals ?? [])]);
        // As in the service, no limit holds for what was approved.
        return approved && decision !== 'no_longer_firing' ? 'claimed' : decision;
      },
    });
    this.seed = seed;
  }

  chance(about) {
    return createHash('md5').update(`${this.seed} ${about}`).digest().readUInt32BE() / 2 ** 32;
  }

  pick(about, choices) {
    return choices[Math.floor(this.chance(about) * choices.length)];
  }

  /** A call that is sent again ends when the first would have, so a crash changes no race by itself. */
  async scripted({ key }) {
    if (this.finished.has(key)) this.resent.push(key);
    if (!this.due.has(key)) this.due.set(key, this.seconds + 4 * this.chance(`time ${key}`));
    await this.sleep(this.due.get(key) - this.seconds);
    const good = [sure(0.9), sure(1, { odd: true })];
    const bad = [failure(), failure('busy', { notSent: true }), failure('no', { notSent: true, isRetryable: false })];
    const odd = [sure(0.2), sure(0.9, { proceed: false }), 'prose', ...(this.options.timeouts ? [never] : [])];
    return this.pick(`answer ${key}`, [...Array(9).fill(good).flat(), ...bad, ...odd]);
  }

  ask(request) {
    const { key } = request;
    if (!this.asked.has(key)) {
      this.clock.after(20_000 * this.chance(`time ${key}`), () => {
        const withdrawn = { status: 'withdrawn', why: 'no_longer_firing' };
        this.decisions.set(
          key,
          this.pick(key, [...Array(9).fill(APPROVED), REJECTED, withdrawn, { status: 'expired' }]),
        );
        this.pass.decide(key, this.decisions.get(key));
        this.wake?.();
      });
    }
    return super.ask(request);
  }

  /** The process dies at each write in `crashes`, just before or just after it is durable. */
  async store(key, value) {
    const crash = this.options.crashes?.find(({ at }) => at === this.writes);
    this.writes++;
    if (!crash || crash.isDurable) {
      void super.store(key, value);
      this.finished.add(`${this.input.id}:${key}`);
    }
    if (crash) this.pass.abandon();
    else if (this.options.slowWrites) await this.sleep(this.chance(`write ${key}`));
  }

  /** Starts pass after pass, as the server does, until the run ends. */
  async serve() {
    const { parkAfterMs = Infinity, cancel, holdAt } = this.options;
    let cancellation = null;
    if (cancel) {
      this.clock.after(cancel.at * 1000, () => {
        this.pass.cancel((cancellation = { reason: 'enough', soft: cancel.soft }));
        this.wake?.();
      });
    }
    let isHeld = false;
    const suspend = (suspended) => () => {
      this.pass.suspend((isHeld = suspended));
      this.wake?.();
    };
    if (holdAt) for (const seconds of [0, 5]) this.clock.after((holdAt + seconds) * 1000, suspend(seconds === 0));
    for (let interrupted = false; ;) {
      const pass = this.start({ interrupted, parkAfterMs });
      pass.suspend(isHeld);
      if (cancellation) pass.cancel(cancellation);
      const outcome = await pass.outcome;
      if (outcome.state === 'ended') return Object.assign(outcome.result, { report: outcome.report });
      interrupted = outcome.state === 'abandoned';
      if (interrupted) continue;
      await new Promise((resolve) => {
        this.wake = resolve;
        if (outcome.wakeAt !== null && !outcome.suspended)
          this.clock.after(outcome.wakeAt - this.clock.now() - 1, resolve);
      });
    }
  }
}
