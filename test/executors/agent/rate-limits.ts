import { getEventListeners } from 'node:events';
import { describe, expect, test } from '@jest/globals';
import { sleep } from '../../../src/base/clock.js';
import { VirtualClock } from '../../../src/base/virtual-clock.js';
import { ProviderSlots } from '../../../src/executors/agent/provider-slots.js';
import { RateLimit } from '../../../src/executors/rate-limit.js';
import { answer, useTool } from '../../support/provider.js';
import { failureOf, makeCall } from '../contract.js';
import { fastClock, inTurn, startAgent } from './rig.js';

describe('a shared rate limit', () => {
  /** A provider that refuses for `limitedMs`, and otherwise takes 10 s to answer. */
  function start(limitedMs, retryAfterMs) {
    const clock = new VirtualClock(0);
    const limit = new RateLimit(clock);
    const refused = [];
    const taken = [];
    async function attempt(rank) {
      const isLimited = clock.now() < limitedMs;
      (isLimited ? refused : taken).push({ at: clock.now(), rank });
      await sleep(clock, isLimited ? 50 : 10_000);
      if (isLimited) throw new Error('slow down');
    }
    const run = (call) =>
      limit.run(
        makeCall(call),
        () => attempt(call?.rank),
        () => ({ retryAfterMs }),
      );
    return { clock, run, refused, taken };
  }

  test('one call at a time tests the water, and all then go most severe first, spread out', async () => {
    const { clock, run, refused, taken } = start(20_000);
    await clock.drive(Promise.all(Array.from({ length: 60 }, (_, n) => run({ rank: 3 - (n % 4) }))));
    expect(refused.length).toBeLessThanOrEqual(60 + 6);
    expect(taken.map(({ rank }) => rank).join('')).toMatch(/^0{15}1{15}2{15}3{15}$/);
    expect(new Set(taken.map(({ at }) => at)).size).toBe(60);
    expect(taken.at(-1).at - taken[0].at).toBeLessThan(3000);
  });

  test('Retry-After holds for calls that come later too', async () => {
    const { clock, run, refused, taken } = start(1, 45_000);
    await clock.drive(Promise.all([run(), sleep(clock, 1000).then(run)]));
    expect(refused).toHaveLength(1);
    expect(taken[0].at).toBeGreaterThanOrEqual(45_000);
    expect(taken[1].at).toBeLessThan(47_000);
  });

  test.each([undefined, 86_400_000])('after 300 s it is an ordinary error (Retry-After %s)', async (retryAfterMs) => {
    const { clock, run } = start(Infinity, retryAfterMs);
    const errors = await clock.drive(Promise.all([failureOf(run()), failureOf(sleep(clock, 100).then(run))]));
    for (const error of errors) {
      expect(error).toMatchObject({
        message: expect.stringMatching(/300 s.*slow down/),
        failure: { isRetryable: true },
      });
    }
    expect(Math.round(clock.now() / 10_000)).toBe(30);
  });

  test('patience ends even where the clock cannot count it exactly', async () => {
    const { clock, run } = start(Infinity, 86_400_000);
    const waits = [];
    const waiting = (wait) => (waits.push(wait) > 1 ? Promise.reject(new Error('waited again')) : wait);
    clock.advance(250_000.2);
    expect((await clock.drive(failureOf(run({ waiting })))).message).toMatch(/300 s/);
  });

  test('a cancel ends the wait at once, and leaves nothing behind', async () => {
    const { clock, run } = start(Infinity, 60_000);
    const controller = new AbortController();
    clock.after(5000, () => controller.abort(new Error('cancelled by oncall')));
    const error = await clock.drive(failureOf(run({ signal: controller.signal })));
    expect([error.message, clock.now()]).toEqual(['cancelled by oncall', 5000]);
    expect(getEventListeners(controller.signal, 'abort')).toEqual([]);
  });
});

test('a slot that was lent is neither lost nor doubled when its call is cancelled', async () => {
  const seats = new ProviderSlots(1);
  const { signal } = new AbortController();
  const first = await seats.take(0, signal);
  const controller = new AbortController();
  const lent = failureOf(seats.lendDuring(Promise.resolve(), { rank: 0, signal: controller.signal }));
  const second = await seats.take(0, signal);
  controller.abort(new Error('cancelled'));
  await lent;
  first();
  const third = seats.take(0, signal);
  expect(await Promise.race([third, new Promise((resolve) => setImmediate(resolve, 'waiting'))])).toBe('waiting');
  second();
  expect(await third).toBeInstanceOf(Function);
});

test.each([
  ['anthropic', 529],
  ['openai_compatible', 429],
])('on %s, a %i after a write repeats the request and not the write', async (type, status) => {
  const clock = fastClock();
  const model = inTurn(useTool('ops__restart'), answer());
  const times = [];
  const script = (request) =>
    request.results.length > 0 && times.push(clock.now()) < 3
      ? { status, headers: { 'retry-after': '4' } }
      : model(request);
  const { ask, done } = await startAgent({ type, clock, script, agent: { write_tools: ['ops/restart'] } });
  const waits = [];
  const reply = await ask({ sideEffect: true, mayWrite: true, waiting: (wait) => (waits.push(wait), wait) });
  expect(reply).toMatchObject({ answer: answer().text, usage: { input_tokens: 200 } });
  expect(done()).toEqual(['restart']);
  expect(waits).toHaveLength(2);
  expect(times[2] - times[0]).toBeGreaterThanOrEqual(8000);
});
