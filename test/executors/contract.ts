import { getEventListeners } from 'node:events';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { Masker } from '../../src/base/masker.js';
import { fromError } from '../../src/engine/answers/reply.js';
import { until } from '../support/until.js';

let keys = 0;

/** A call as the engine would make it. */
export function makeCall(overrides = {}) {
  return {
    prompt: 'Why is checkout failing?',
    config: {},
    context: {},
    attempt: 1,
    signal: new AbortController().signal,
    runId: 'run-1',
    step: 'triage',
    key: `run-1/triage/${process.pid}-${++keys}`,
    purpose: 'task',
    sideEffect: false,
    mayWrite: false,
    resumed: false,
    timeoutMs: 20_000,
    rank: 0,
    waiting: (wait) => wait,
    ...overrides,
  };
}

/** What a call that must fail was rejected with. */
export function failureOf(promise) {
  return promise.then(
    (reply) => Promise.reject(new Error(`expected a failure, got ${JSON.stringify(reply)}`)),
    (error) => error,
  );
}

/** Moves a virtual clock on in steps, letting real sockets work in between, until `probe` gives something truthy. */
export function passTime(clock, what, probe, stepMs = 500) {
  return until(what, () => probe() || clock.advance(stepMs));
}

const asEngineSees = (error) => fromError(error, new Masker());

const SORTING = {
  unreachable: ['nobody listens', { isRetryable: true, notSent: true }],
  refused: ['the other end refuses the request', { isRetryable: false, notSent: true }],
  failed: ['the other end fails after taking the request', { isRetryable: true, notSent: false }],
  dropped: ['the connection breaks after the request arrived', { isRetryable: true, notSent: false }],
};

/**
 * What the engine relies on in every executor. `start()` runs before each test and resolves to a harness:
 *
 *     executor        the executor under test
 *     config          a step's `executor_config` that reaches the other end
 *     behave(how)     from now on the other end does this (it may be async): 'answer', 'hang' (take the request and
 *                     never answer), 'unreachable', 'refused' (for good), 'failed' (after taking it) or 'dropped'
 *     received()      how many requests the other end has taken
 *     cancelled()     how many of those it saw cancelled
 *     close()         stops the other end
 *
 * `sorting` overrides what is expected of a kind of failure, such as `{ dropped: { notSent: true } }`.
 */
export function executorContract(name, start, sorting = {}) {
  describe(`the executor contract: ${name}`, () => {
    let harness;
    beforeEach(async () => {
      harness = await start();
    });
    afterEach(async () => {
      await harness.executor.close?.();
      await harness.close();
    });

    async function call(overrides) {
      const made = makeCall({ config: harness.config, ...overrides });
      const release = await harness.executor.acquire?.(made);
      try {
        return await harness.executor.call(made);
      } finally {
        release?.();
      }
    }

    test('one call is one request, and leaves no listener on its signal', async () => {
      await harness.behave('answer');
      const { signal } = new AbortController();
      expect((await call({ signal })).answer).toBeTruthy();
      expect(harness.received()).toBe(1);
      await until('the signal to be let go', () => getEventListeners(signal, 'abort').length === 0);
    });

    test.each([
      ['a timeout', new DOMException('timed out after 1 s', 'TimeoutError')],
      ['a cancel', new Error('cancelled by oncall')],
    ])('%s stops the work at the other end, is no sure refusal, and spoils no later call', async (_, reason) => {
      await harness.behave('hang');
      const controller = new AbortController();
      const failing = failureOf(call({ signal: controller.signal, sideEffect: true }));
      await until('the request', () => harness.received() === 1);
      controller.abort(reason);
      expect(asEngineSees(await failing).notSent).toBe(false);
      await until('the other end to stop', () => harness.cancelled() === 1);

      await harness.behave('answer');
      expect((await call()).answer).toBeTruthy();
      expect(harness.received()).toBe(2);
    });

    test('a call that was cancelled beforehand sends nothing', async () => {
      await harness.behave('answer');
      const signal = AbortSignal.abort(new Error('cancelled by oncall'));
      await failureOf(harness.executor.call(makeCall({ config: harness.config, signal })));
      await call();
      expect(harness.received()).toBe(1);
    });

    test.each(Object.entries(SORTING).map(([how, [story, usual]]) => [story, how, { ...usual, ...sorting[how] }]))(
      'sorts the error when %s, and sends a side effect at most once',
      async (_, how, expected) => {
        await harness.behave(how);
        const error = await failureOf(call({ sideEffect: true }));
        expect(asEngineSees(error)).toMatchObject({ error: expect.stringMatching(/\w/), ...expected });
        expect(harness.received()).toBeLessThanOrEqual(1);
      },
    );
  });
}
