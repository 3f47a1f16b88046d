import { describe, expect, test } from '@jest/globals';
import { Masker } from '../../../src/base/masker.js';
import { action, after, agent, APPROVED, failure, human, never, sure, tool, World } from '../world.js';

const parallel = (steps, keys = {}) => ({ parallel: { name: 'g', steps, ...keys } });
const list = (...steps) => ({ if: { name: 'list', condition: 'true', then: steps } });
const BY_A_PERSON = { reason: 'cancelled by oncall', soft: false };
const BY_A_RESOLVE = { reason: 'the alert resolved', soft: true };

/** A world whose first pass has done all it can without time passing. */
async function started(steps, options = {}, host = {}) {
  const world = new World(steps, options);
  world.start(host);
  await world.settle();
  return world;
}

describe('a pass parks', () => {
  test('for an approval once its siblings are done, and goes on from there', async () => {
    const world = new World([parallel([human('ok'), tool('a', { side_effect: false })]), action('fix')], {
      answers: { a: after(60, sure(1)) },
    });
    expect(await world.park()).toEqual({ state: 'parked', wakeAt: null, suspended: false });
    expect((await world.progress()).step_statuses).toEqual({ ok: 'waiting', a: 'completed', g: 'running' });
    expect(await world.progress()).toEqual(world.pass.progress());
    world.decide('ok', APPROVED);
    expect([(await world.run()).status, world.called]).toEqual(['completed', ['a', 'fix']]);
  });

  test('for a long delay, whose deadline no later pass moves', async () => {
    const world = new World([tool('a', { max_retries: 2, retry_delay_seconds: 4 })], {
      answers: { a: [failure(), failure(), sure(1)] },
    });
    const parked = { state: 'parked', wakeAt: world.clock.now() + 12_000, suspended: false };
    expect(await world.park()).toEqual(parked);
    world.clock.advance(1000);
    expect(await world.park()).toEqual(parked);
    await world.run();
    expect(world.calls.map(({ at }) => at)).toEqual([0, 4, 12]);
  });

  test("until a branch's time is up, remembering what it has used", async () => {
    const poll = { repeat: { name: 'r', until: 'false', delay_seconds: 40, steps: [tool('a')] } };
    const world = new World([parallel([poll], { timeout_seconds: 100 })], { otherwise: after(15, sure(1)) });
    await world.park();
    // An hour in which tocsin is down is not the branch's.
    world.clock.advance(3640_000);
    const { wakeAt } = await world.park();
    expect(wakeAt - world.clock.now()).toBe(30_000);
    expect((await world.run()).ended_by.reason).toBe('the branch timed out after 100 s');
  });

  test('but not past a decision that arrives as it starts', async () => {
    const world = new World([human('ok')]);
    await world.park();
    const [key] = world.asked.keys();
    world.start({ parkAfterMs: 0 });
    world.pass.decide(key, APPROVED);
    world.pass.decide(key, { status: 'expired' });
    expect((await world.finish()).status).toBe('completed');
  });

  test('even if told of a decision on something that it has not asked', async () => {
    const asked = new World([human('ok')]);
    await asked.park();
    const world = new World([human('ok')]);
    world.start({ parkAfterMs: 0 }).decide([...asked.asked.keys()][0], APPROVED);
    expect((await world.outcome()).state).toBe('parked');
  });
});

describe('a hold', () => {
  test('at the start lets nothing start', async () => {
    const world = new World([parallel([tool('a'), human('ok')])]);
    world.start({ parkAfterMs: 5000 }).suspend(true);
    expect(await world.outcome()).toEqual({ state: 'parked', wakeAt: null, suspended: true });
    expect([world.called, world.asked.size, world.rows.size]).toEqual([[], 0, 0]);
  });

  test('lets calls in flight finish, and keeps back retries and calls that wait for a slot', async () => {
    const answers = { a: [after(5, failure()), sure(1)] };
    const world = await started(
      [parallel([tool('a', { max_retries: 1 }), action('fix')])],
      { slots: 1, answers },
      { parkAfterMs: 5000 },
    );
    world.pass.suspend(true);
    expect(await world.outcome()).toMatchObject({ state: 'parked', suspended: true });
    expect([world.called, world.claims]).toEqual([['a'], []]);
    expect([(await world.run()).status, world.called]).toEqual(['completed', ['a', 'fix', 'a']]);
  });

  test('that comes while an intent is being written keeps the side effect back, at the cost of no attempt', async () => {
    const world = new World([action('fix')], {
      claim: () => void (world.claims.length === 1 && world.pass.suspend(true)),
    });
    expect(await world.park()).toMatchObject({ state: 'parked', suspended: true });
    expect([world.called, world.released]).toEqual([[], ['fix']]);
    expect((await world.run()).steps).toMatchObject([{ status: 'completed', attempts: 1 }]);
  });

  test('that is lifted in time costs nothing', async () => {
    const world = await started(
      [parallel([tool('a'), tool('b')])],
      { slots: 1, otherwise: after(5, sure(1)) },
      { parkAfterMs: 5000 },
    );
    world.pass.suspend(true);
    await world.settle();
    world.pass.suspend(false);
    expect([(await world.finish()).status, world.seconds]).toEqual(['completed', 10]);
  });
});

describe('a cancel', () => {
  test('aborts reads, withdraws approvals, and records a side effect in flight', async () => {
    const steps = [
      human('ok', { when: 'item == 0' }),
      tool('a', { when: 'item == 1', side_effect: false }),
      action('fix'),
      tool('b'),
    ];
    const world = await started([{ fan_out: { name: 'f', over: [0, 1, 2], steps } }], {
      answers: { 'f/1/a': never, 'f/2/fix': after(9, sure(1)) },
    });
    world.pass.cancel(BY_A_PERSON);
    const result = await world.finish();
    expect(result).toMatchObject({
      status: 'cancelled',
      step_statuses: { 'f/1/a': 'cancelled', 'f/2/fix': 'completed' },
    });
    expect(Object.fromEntries(world.calls.map(({ step, signal }) => [step, signal.aborted]))).toEqual({
      'f/1/a': true,
      'f/2/fix': false,
    });
    expect([world.withdrawn, world.report.sideEffects]).toEqual([['f/0/ok'], [{ step: 'f/2/fix', outcome: 'done' }]]);
  });

  test('of a parked run reports the steps that it had finished, even while held', async () => {
    const world = new World([agent('a'), human('ok'), action('fix')]);
    await world.park();
    world.start({ parkAfterMs: 0 }).suspend(true);
    world.pass.cancel(BY_A_RESOLVE);
    expect(await world.finish()).toMatchObject({
      step_statuses: { a: 'completed', ok: 'cancelled' },
      ended_by: { step: 'ok', action: 'cancel', reason: 'the alert resolved, so "fix" was not done' },
    });
  });

  test('at the start makes no call', async () => {
    const world = new World([agent('a')]);
    world.start().cancel(BY_A_PERSON);
    expect([(await world.finish()).ended_by.reason, world.called]).toEqual(['cancelled by oncall', []]);
  });

  test('by a resolve lets a run that began a side effect go on until it needs another, also after a restart', async () => {
    const world = await started([action('fix'), tool('check'), action('more')], {
      answers: { check: [never, sure(1)] },
    });
    world.pass.abandon();
    world.start().cancel(BY_A_RESOLVE);
    expect(await world.finish()).toMatchObject({
      status: 'escalated',
      step_statuses: { fix: 'completed', check: 'completed', more: 'escalated' },
      ended_by: { reason: 'the alert resolved, so "more" was not sent. Already sent: "fix"' },
    });
  });

  test('by a resolve does not count a side effect that was refused as begun', async () => {
    const world = await started([action('fix', { on_error: 'continue' }), tool('check')], {
      answers: { fix: failure('404', { notSent: true }), check: never },
    });
    world.pass.cancel(BY_A_RESOLVE);
    expect((await world.finish()).step_statuses.check).toBe('cancelled');
  });
});

describe('after a crash', () => {
  test('only the read in flight is sent again, under the same key, and it says so', async () => {
    const world = await started([agent('a'), agent('b')], { answers: { a: [never, sure(1)] } });
    world.pass.abandon();
    expect([await world.outcome(), world.calls[0].signal.aborted, world.rows.size]).toEqual([
      { state: 'abandoned' },
      true,
      0,
    ]);
    world.start({ interrupted: true, parkAfterMs: 0 }).suspend(true);
    await world.outcome();
    const result = await world.run();
    expect(world.calls.map(({ resumed, prompt }) => [resumed, prompt.includes('interruption')])).toEqual([
      [false, false],
      [true, true],
      [false, false],
    ]);
    expect([world.calls[1].key, result.steps[0].attempts]).toEqual([world.calls[0].key, 1]);
  });

  test('a side effect in flight is reported, even by a run that fail_fast or a cancel ended', async () => {
    const group = parallel([tool('bad'), action('fix')], { on_failure: 'fail_fast' });
    const world = await started([group], { answers: { bad: after(1, failure()), fix: never } });
    world.clock.advance(1000);
    await world.settle();
    world.pass.abandon();
    world.start({ interrupted: true }).cancel(BY_A_PERSON);
    expect((await world.finish()).ended_by).toMatchObject({ step: 'fix', action: 'escalate' });
    expect(world.called).toEqual(['bad', 'fix']);
  });

  test('no side effect starts before an ending further down the journal has been seen', async () => {
    const steps = [
      list(tool('a'), action('fix')),
      {
        loop: {
          over: [1, 2, 3],
          steps: [tool('b', { when: 'item < 3' }), { end: { when: 'item == 3', status: 'aborted' } }],
        },
      },
    ];
    const world = await started([parallel(steps)], { claim: never });
    world.pass.abandon();
    world.options.claim = () => 'claimed';
    expect([(await world.run()).status, world.called.includes('fix')]).toEqual(['aborted', false]);
  });

  test('a side effect that was sent stays sent, even if its request is now masked differently', async () => {
    const world = new World([human('ok'), action('fix', { prompt_template: 'Restart {{ labels.service }}' })], {
      decide: { ok: APPROVED },
    });
    world.masker = new Masker((text) => text.replace('api', '*'));
    await world.run();
    world.masker = new Masker();
    expect([(await world.run()).status, world.called]).toEqual(['completed', ['fix']]);
  });

  test('the observer hears nothing twice', async () => {
    const heard = [];
    const observer = {
      stepStarted: ({ step }) => heard.push(`${step} started`),
      stepFinished: ({ step }) => heard.push(`${step} finished`),
    };
    const world = await started([tool('a'), tool('b')], { answers: { b: [never, sure(1)] } }, { observer });
    world.pass.abandon();
    await world.run({ observer });
    expect(heard).toEqual(['a started', 'a finished', 'b started', 'b finished']);
  });
});

test('a write that fails abandons the pass before anything depends on it', async () => {
  const world = new World([parallel([list(tool('a'), tool('b')), tool('c')])], { answers: { c: never } });
  world.store = () => Promise.reject(new Error('disk full'));
  await expect(world.run()).rejects.toThrow('disk full');
  expect(Object.fromEntries(world.calls.map(({ step, signal }) => [step, signal.aborted]))).toEqual({
    a: false,
    c: true,
  });
});
