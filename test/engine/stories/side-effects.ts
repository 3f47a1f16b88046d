import { describe, expect, test } from '@jest/globals';
import { endingLines } from '../../../src/notify/text/endings.js';
import { action, after, agent, APPROVED, failure, human, never, play, REJECTED, sure, tool, World } from '../world.js';

const parallel = (steps, keys = {}) => ({ parallel: { name: 'g', steps, ...keys } });
const list = (...steps) => ({ if: { condition: 'true', then: steps } });
const post = (name, url, keys = {}) => ({ name, executor: 'http', executor_config: { method: 'POST', url, ...keys } });
const perService = (steps, keys = {}) => ({ fan_out: { name: 'f', over: ['api', 'db'], steps, ...keys } });

describe('a side effect', () => {
  test.each([
    ['a timeout', never, {}],
    ['a lost socket', failure(), {}],
    ['a hopeless error after acceptance', failure('no', { isRetryable: false }), {}],
    ['an invalid answer', 'Restarted it, I think.', {}],
    ['an answer that fails its guardrail', sure(1), { guardrail: { expect: 'false' } }],
  ])('is never sent again after %s, and escalates whatever would contain it', async (_, answer, keys) => {
    const fix = agent('fix', { side_effect: true, on_error: 'continue', max_retries: 3, ...keys });
    const run = await play([parallel([fix, agent('b')], { join: 'any_must_pass' }), tool('last')], {
      answers: { fix: answer },
    });
    expect(run.called.sort()).toEqual(['b', 'fix']);
    expect(run).toMatchObject({
      status: 'escalated',
      ended_by: { step: 'fix', reason: expect.stringContaining('check by hand') },
    });
    expect([run.report.sideEffects, run.world.released]).toEqual([[{ step: 'fix', outcome: 'unknown' }], []]);
  });

  test('is retried after a sure refusal, and fails plainly on a hopeless one', async () => {
    const fix = [failure('429', { notSent: true }), failure('404', { notSent: true, isRetryable: false })];
    const run = await play([action('fix', { on_error: 'retry' })], { answers: { fix } });
    expect(run.ended_by).toEqual({ step: 'fix', action: 'fail', reason: '404' });
    expect([run.world.released, run.report.sideEffects]).toEqual([
      ['fix', 'fix'],
      [{ step: 'fix', outcome: 'failed' }],
    ]);
  });

  test('stays begun when a later round of it is refused', async () => {
    const run = await play([{ repeat: { until: 'false', steps: [human('ok'), action('fix')] } }], {
      decide: { ok: APPROVED },
      answers: { fix: ['done', failure('404', { notSent: true })] },
    });
    expect([run.called, run.world.released]).toEqual([['fix', 'fix'], []]);
  });

  test('is not sent again for its verifier, which gets no write tools', async () => {
    const fix = agent('fix', {
      side_effect: true,
      max_retries: 1,
      verifier: { executor: 'gateway', executor_config: { agent: 'v' } },
    });
    const run = await play([fix], { answers: { 'fix:verify': failure() } });
    expect(run.world.calls.map(({ name, mayWrite }) => [name, mayWrite])).toEqual([
      ['fix', true],
      ['fix:verify', false],
      ['fix:verify', false],
    ]);
    expect([run.status, run.report.sideEffects]).toEqual(['failed', [{ step: 'fix', outcome: 'done' }]]);
  });

  test("has an unknown outcome when its branch's time runs out", async () => {
    const run = await play([parallel([action('fix')], { timeout_seconds: 3 })], { answers: { fix: never } });
    expect([run.status, run.world.seconds]).toEqual(['escalated', 3]);
  });

  test('claims its intent only once it has a slot', async () => {
    const world = new World([parallel([tool('a'), action('fix')])], { slots: 1, answers: { a: after(5, sure(1)) } });
    world.start();
    await world.settle();
    expect(world.claims).toEqual([]);
    expect((await world.finish()).status).toBe('completed');
  });

  test.each([
    ['begun_before', 'escalated'],
    ['incident_closed', 'cancelled'],
    ['cancelled', 'cancelled'],
    ['no_longer_firing', 'stopped'],
  ])('whose claim meets %s ends the run %s, saying what was not done', async (claim, status) => {
    const run = await play([action('fix', { on_error: 'continue' }), tool('last')], { claim: () => claim });
    expect([run.status, run.called, run.step('fix').attempts]).toEqual([status, [], 0]);
    expect(run.ended_by.reason).toMatch(/, so "fix" was not sent$/);
  });

  test('is the same one in a later run, wherever its item stands in the list', async () => {
    const identities = async (over) =>
      (await play([perService([action('fix')], { over })])).world.claims.map(({ identity }) => identity);
    const alert = (load) => ({ fingerprint: 'f', labels: {}, values: { load } });
    const first = await identities([{ a: 1, b: 2 }, 'db', alert(1)]);
    expect(new Set(first).size).toBe(3);
    expect(await identities([alert(2), 'db', { b: 2, a: 1 }])).toEqual(first.toReversed());
  });

  test.each([
    ['a missing value', post('fix', 'http://deploy.test/restart', { json: { pod: '{{ labels.pod }}' } })],
    ['a path that climbs', post('fix', 'http://deploy.test/{{ labels.dots }}/restart')],
    ['an unset variable', post('fix', 'http://deploy.test/${UNSET}')],
    [
      'a condition that guesses past an approval',
      { if: { condition: 'labels.env == "prod"', on_error: 'continue', then: [human('ok')] } },
    ],
  ])('with %s stops the run, whatever would contain that', async (_, entry) => {
    const lenient = entry.if ? entry : { ...entry, on_error: 'continue' };
    const run = await play([parallel([agent('b'), lenient], { on_failure: 'partial_ok' }), tool('last')], {
      labels: { dots: '..' },
    });
    expect([run.ended_by.action, run.called, run.world.claims]).toEqual(['fail', ['b'], []]);
  });
});

describe('once a run is bound to end', () => {
  test('reads go on, no side effect or approval starts, and pending approvals are withdrawn', async () => {
    const over = ['bad', 'acts', 'asks', 'has asked'];
    const steps = [agent('a'), agent('b'), human('ok', { when: "item != 'acts'" }), action('fix')];
    const answers = { 'f/0/a': after(1, failure()), 'f/1/a': after(2, sure(1)), 'f/2/a': after(2, sure(1)) };
    const run = await play([perService(steps, { over })], { answers });
    expect(run.step_statuses).toMatchObject({ 'f/1/b': 'completed', 'f/1/fix': 'cancelled', 'f/2/ok': 'cancelled' });
    expect([run.world.withdrawn, run.world.asked.size, run.world.claims]).toEqual([['f/3/ok'], 1, []]);
    expect(run.report.endings).toEqual([{ step: 'f/0/a', action: 'fail', reason: 'boom' }]);
  });

  test('a side effect that claimed its intent while the ending was being written is not sent', async () => {
    const run = await play([parallel([tool('bad'), action('fix')])], { answers: { bad: failure() }, slots: 1 });
    expect([run.called, run.step_statuses.fix, run.world.released]).toEqual([['bad'], 'cancelled', ['fix']]);
  });

  test('an error that partial_ok contains binds only its own branch', async () => {
    const item = [parallel([agent('look'), list(agent('wait'), action('fix'))])];
    const answers = { 'f/0/look': failure(), 'f/0/wait': after(1, sure(1)), 'f/1/wait': after(1, sure(1)) };
    const run = await play([perService(item, { on_failure: 'partial_ok' })], { answers });
    expect(run.called.filter((path) => path.endsWith('fix'))).toEqual(['f/1/fix']);
  });
});

describe('an approval', () => {
  const rollBack = post('fix', '${DEPLOY_URL}/rollback/{{ labels.service }}', {
    json: { by: '{{ steps.ok.approved_by | join(" and ") }}' },
  });
  const env = { DEPLOY_URL: 'http://deploy.test' };

  test('shows what will be sent, and lets just that through', async () => {
    const executor_config = {
      approvers: ['U1', 'U3'],
      min_approvals: 2,
      while_firing: { service: '{{ labels.service }}' },
    };
    const run = await play([agent('a'), human('ok', { executor_config }), rollBack], {
      env,
      decide: { ok: { status: 'approved', by: ['U1', 'U3'] } },
    });
    expect([...run.world.asked.values()]).toMatchObject([
      {
        step: 'ok',
        prompt: 'Go ahead?',
        approvers: ['U1', 'U3'],
        min_approvals: 2,
        timeout_seconds: 1800,
        preview: { step: 'fix', host: 'deploy.test', config: { url: 'http://deploy.test/rollback/api' } },
      },
    ]);
    const sent = run.world.calls.at(-1);
    expect(sent.config).toMatchObject({ url: 'http://deploy.test/rollback/api', json: { by: 'U1 and U3' } });
    expect(sent.context.previous_output.summary).toBe('sure at 0.9');
    expect(run.world.claims).toMatchObject([{ approved: true, whileFiring: [{ service: 'api' }] }]);
  });

  test('does not cover another target', async () => {
    const fix = post('fix', "http://deploy.test/{{ 'delete' if 'U1' in steps.ok.approved_by else 'restart' }}");
    const run = await play([human('ok'), fix], { decide: { ok: APPROVED } });
    expect([run.status, run.called]).toEqual(['escalated', []]);
  });

  test.each([
    ['an action that cannot be sent', [human('ok'), post('fix', 'http://deploy.test/{{ labels.pod }}')]],
    ['an unset variable', [human('ok'), rollBack]],
    ['a guessed while_firing', [human('ok', { executor_config: { while_firing: { pod: '{{ labels.pod }}' } } })]],
  ])('is not asked for with %s', async (_, steps) => {
    const run = await play(steps);
    expect([run.status, run.world.asked.size]).toEqual(['failed', 0]);
  });

  test.each([
    [REJECTED, 'abort', 'aborted'],
    [REJECTED, 'stop', 'stopped'],
    [{ status: 'expired' }, 'stop', 'escalated'],
    [{ status: 'withdrawn', why: 'no_longer_firing' }, 'abort', 'stopped'],
    [{ status: 'withdrawn', why: 'incident_closed' }, 'abort', 'cancelled'],
    [{ status: 'withdrawn', why: 'run_ending' }, 'abort', 'cancelled'],
  ])('that is %j under on_reject: %s is outvoted by no join', async (ok, on_reject, status) => {
    const group = parallel([agent('a'), human('ok', { executor_config: { on_reject } })], {
      join: 'any_must_pass',
      on_low_confidence: 'proceed',
    });
    const run = await play([group, action('fix')], { decide: { ok } });
    expect([run.status, run.called.includes('fix')]).toEqual([status, false]);
  });

  test.each([failure(), never])('that is rejected is not forgotten when its branch then fails (%#)', async (a) => {
    const inner = parallel([agent('a'), human('ok', { executor_config: { on_reject: 'stop' } })], { name: 'inner' });
    const group = parallel([agent('b'), inner], { join: 'any_must_pass', timeout_seconds: 9 });
    const run = await play([group, action('fix')], { answers: { a: after(1, a) }, decide: { ok: REJECTED } });
    expect([run.ended_by.step, run.called.includes('fix')]).toEqual(['ok', false]);
  });

  test('rejected for one service lets the others go on, under on_reject: stop', async () => {
    const run = await play([perService([human('ok', { executor_config: { on_reject: 'stop' } }), action('fix')])], {
      decide: { 'f/0/ok': REJECTED, 'f/1/ok': APPROVED },
    });
    expect([run.status, run.called, run.step_statuses['f/0']]).toEqual(['completed', ['f/1/fix'], 'stopped']);
  });

  test('counts for what stands after it, and never for a sibling or the next round', async () => {
    const siblings = await play([perService([human('ok', { when: "item == 'api'" }), action('fix')])], {
      decide: { 'f/0/ok': APPROVED },
    });
    expect(Object.fromEntries(siblings.world.claims.map(({ step, approved }) => [step, approved]))).toEqual({
      'f/0/fix': true,
      'f/1/fix': false,
    });
    const steps = [human('ok', { when: 'repeat_index == 0' }), action('fix')];
    const rounds = await play([{ repeat: { until: 'repeat_index == 1', steps } }], { decide: { ok: APPROVED } });
    expect(rounds.world.claims.map(({ approved }) => approved)).toEqual([true, false]);
    const outer = await play([parallel([human('ok')]), perService([action('fix')])], { decide: { ok: APPROVED } });
    expect(outer.world.claims.map(({ approved }) => approved)).toEqual([true, true]);
  });

  test("keeps neither its group's slot nor its branch's time while it waits", async () => {
    const world = new World(
      [perService([list(human('ok')), action('fix')], { max_concurrency: 1, timeout_seconds: 20 })],
      {
        otherwise: after(10, sure(1)),
      },
    );
    world.start();
    await world.settle();
    expect(world.asked.size).toBe(2);
    world.clock.advance(1000_000);
    world.decide('f/1/ok', APPROVED);
    world.decide('f/0/ok', APPROVED);
    expect((await world.finish()).status).toBe('completed');
    expect(world.calls.map(({ at }) => at)).toEqual([1000, 1010]);
  });
});

test('fail_fast does not wait for a slot that a withdrawn approval had given up', async () => {
  const item = [parallel([agent('a'), human('ok')])];
  const run = await play([perService(item, { max_concurrency: 1, on_failure: 'fail_fast' })], {
    answers: { 'f/0/a': after(1, failure()), 'f/1/a': never },
  });
  expect([run.ended_by.step, run.world.seconds]).toEqual(['f/0/a', 1]);
});

describe('shadow mode', () => {
  test.each([
    [
      [human('ok')],
      'shadow mode: it would have asked for approval at "ok", and then sent "fix" (POST http://deploy.test/api)',
    ],
    [[], 'shadow mode: it would have sent "fix" (POST http://deploy.test/api)'],
  ])('triages, then says what it would have done (%#)', async (before, reason) => {
    const run = await play([agent('a'), ...before, post('fix', 'http://deploy.test/{{ labels.service }}')], {
      mode: 'shadow',
    });
    expect(run).toMatchObject({ status: 'stopped', called: ['a'], ended_by: { reason } });
    expect([run.world.asked.size, run.world.claims]).toEqual([0, []]);
  });
});

test.each([
  ['an agent that only stands after it', agent('fix'), 'cannot tell whether its agent acted'],
  ['an agent that may write', agent('fix', { side_effect: true }), 'was done'],
  ['a plugin', { name: 'fix', executor: 'tool' }, 'was done'],
])('what an approval let through is reported as far as it is known: %s', async (_, fix, words) => {
  const run = await play([human('ask'), fix], { decide: { ask: APPROVED } });
  expect(JSON.stringify(endingLines('Leak', run, run.report))).toContain(words);
});
