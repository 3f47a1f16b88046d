import { describe, expect, test } from '@jest/globals';
import { Masker } from '../../../src/base/masker.js';
import { action, after, agent, APPROVED, failure, human, never, play, sure, tool, World } from '../world.js';

const verifier = { executor: 'gateway', executor_config: { agent: 'sceptic' } };

describe('a step', () => {
  test("keeps an agent's long id exact", async () => {
    const answer = '{"confidence": 0.9, "summary": "A job is stuck.", "job_id": 7235129034871203841, "tries": 3}';
    const { step } = await play([agent('look')], { answers: { look: answer } });
    expect(step('look').output).toMatchObject({ job_id: '7235129034871203841', tries: 3 });
  });

  test('sees the alert and earlier steps, and costs one journal write a call', async () => {
    const prompt_template =
      '{{ labels.service }} {{ steps.first_look.cause }} {{ previous_output.summary }} ' +
      "{{ step_statuses['first-look'] }} {{ current_step }} {{ team }} {{ pipeline_run_id }}";
    const steps = [
      agent('first-look', { prompt_template: '{{ previous_output.summary }}' }),
      agent('next', { prompt_template }),
    ];
    const run = await play(
      { vars: { team: 'PAY' }, steps },
      { answers: { 'first-look': sure(0.8, { cause: 'dns' }) } },
    );
    expect(run.prompt('first-look')).toMatch(/^api is failing\n\nAnswer with exactly one JSON object/);
    expect(run.step('next').prompt).toBe('api dns sure at 0.8 completed next PAY run-1');
    expect(run).toMatchObject({ status: 'completed', ended_by: null });
    expect(run.step('first-look').output).toEqual({ ...sure(0.8), cause: 'dns', next_step_context: '', proceed: true });
    expect(run.world.rows.size).toBe(2);
  });

  test('is reminded of the fields that it was asked for and that its guardrail reads', async () => {
    const guardrail = { expect: "output.restart is false and output.summary and not output['error']" };
    const step = agent('look', { prompt_template: 'Give a summary. Set "restart".', guardrail });
    const run = await play([step], { answers: { look: sure(0.8, { restart: false }) } });
    expect(run.prompt('look')).toContain('Do not leave out any of "confidence", "summary", "restart".');
  });

  test('keeps its own score from its verifier, which is not asked how sure it is of itself', async () => {
    const run = await play([agent('look', { verifier })], { answers: { look: sure(0.87, { summary: 'It is DNS.' }) } });
    const { prompt } = run.world.calls.find(({ purpose }) => purpose === 'verify');
    expect(prompt).toMatch(/summary is: It is DNS[^]*how likely it is that the answer is right/);
    expect(prompt).not.toMatch(/0\.87|how sure you are|tool_call/);
  });

  test('keeps the context that it saw', async () => {
    const run = await play([tool('a'), tool('b'), tool('c')]);
    expect(run.world.calls.map(({ context }) => Object.keys(context.steps))).toEqual([[], ['a'], ['a', 'b']]);
  });

  test.each([
    [0.75, {}, 'completed', null],
    [0.41, {}, 'escalated', { action: 'escalate', reason: 'confidence 0.41 is below 0.75' }],
    [0.74999, {}, 'escalated', { action: 'escalate', reason: 'confidence 0.74999 is below 0.75' }],
    [0.41, { on_low_confidence: 'abort' }, 'aborted', { action: 'abort', reason: 'confidence 0.41 is below 0.75' }],
    [0.41, { on_low_confidence: 'proceed' }, 'completed', null],
    [0.7 + 0.1, { confidence_threshold: 0.8 }, 'completed', null],
  ])('scoring %d with %j ends the run %s', async (score, keys, status, ending) => {
    const run = await play([agent('a', keys), agent('b')], { answers: { a: sure(score) } });
    expect(run).toMatchObject({ status, ended_by: ending && { step: 'a', ...ending } });
    expect(run.called).toEqual(ending ? ['a'] : ['a', 'b']);
  });

  test('that finds nothing to do stops the run, but escalates if it is unsure of that', async () => {
    const ending = async (score) =>
      (await play([agent('a'), agent('b')], { answers: { a: sure(score, { proceed: 'false' }) } })).step_statuses;
    expect(await ending(0.9)).toEqual({ a: 'stopped' });
    expect(await ending(0.3)).toEqual({ a: 'escalated' });
  });

  test('with ignore_proceed goes on, and later steps can still read what it said', async () => {
    const steps = [agent('a', { ignore_proceed: true }), agent('b', { when: 'not steps.a.proceed' })];
    const run = await play(steps, { answers: { a: sure(0.9, { proceed: false }) } });
    expect(run.step_statuses).toEqual({ a: 'completed', b: 'completed' });
  });

  test('is skipped by a false `when`, and failed by one that throws', async () => {
    const run = await play([agent('a', { when: 'false' }), agent('b', { when: '1 // 0' }), agent('c')]);
    expect(run.step_statuses).toEqual({ a: 'skipped', b: 'failed' });
    expect(run.called).toEqual([]);
  });

  test('waits twice as long after each error, up to a minute or a longer Retry-After', async () => {
    const a = [failure(), failure(), failure(), failure('busy', { retryAfterMs: 90_000 }), sure(0.9)];
    const run = await play([agent('a', { max_retries: 4, retry_delay_seconds: 20 })], { answers: { a } });
    expect(run.world.calls.map(({ at }) => at)).toEqual([0, 20, 60, 120, 210]);
    expect(new Set(run.world.calls.map(({ key }) => key)).size).toBe(5);
    expect(run.status).toBe('completed');
    expect(run.step('a')).toMatchObject({ attempts: 5, error: null, retries: ['boom', 'boom', 'boom', 'busy'] });
  });

  test.each([
    failure('no such agent', { isRetryable: false }),
    Object.assign(new Error('no'), { isRetryable: false }),
    Object.assign(new Error('no'), { is_retryable: false }),
  ])('is not retried after an error marked so (%#)', async (error) => {
    expect((await play([tool('a', { on_error: 'retry' })], { answers: { a: error } })).called).toEqual(['a']);
  });

  test('says how to configure an executor that is missing', async () => {
    const run = await play([agent('a', { executor: 'openclaw', on_error: 'retry' })]);
    expect(run.step('a')).toMatchObject({ attempts: 1, error: expect.stringContaining('set executors.openclaw.url') });
  });

  test('times out even if its executor ignores the signal', async () => {
    const run = await play([tool('a', { timeout_seconds: 0.5 })], { answers: { a: never } });
    expect(run.step('a').error).toBe('timed out after 0.5 s');
    expect(run.world.calls[0].signal.aborted).toBe(true);
  });

  test('does not count waits for a slot or a provider against its timeout', async () => {
    const patient = (call, world) => call.waiting(world.sleep(100)).then(() => after(4, sure(0.9)));
    const group = {
      fan_out: { name: 'f', over: [1, 2, 3], timeout_seconds: 5, steps: [tool('a', { timeout_seconds: 5 })] },
    };
    const run = await play([group], { slots: 1, otherwise: patient });
    expect([run.status, run.world.seconds]).toEqual(['completed', 312]);
  });

  test('sends an invalid answer back alone, also after an error on the way', async () => {
    const a = ['It is DNS, 85% sure.', failure(), sure(0.85)];
    const run = await play([agent('a', { max_retries: 1 })], { answers: { a } });
    expect(run.called).toEqual(['a', 'a:restate', 'a:restate']);
    expect(run.prompt('a')).toContain('It is DNS, 85% sure.');
    expect(run.prompt('a')).not.toContain('Do a.');
    expect(run.step('a')).toMatchObject({ status: 'completed', prompt: 'Do a.' });
  });

  test.each([
    ['It is DNS, and 90% of requests fail.', 0],
    ['I am sure the CPU is at 95%. {"summary": "DNS"}', 0],
    ['{"confidence": "high", "summary": "DNS"}', 0],
    ['It is DNS. My confidence is low (3/10).', 0.3],
    ['I am 0.5% sure.', 0.005],
    ['{"confidence": 85, "summary": "DNS"}', 0.85],
    ['{"confidence": 0.9, "summary": "DN', 0.9],
    ['**Confidence:** .95', 0.95],
  ])('leads to an unapproved action only at the confidence that it gave in %s', async (first, stated) => {
    const restatedAt = (confidence, ...between) =>
      play([agent('a', { confidence_threshold: 0 }), ...between, action('fix')], {
        answers: { a: [first, '{"confidence": 99}', sure(confidence)], fix: 'done' },
        decide: { ok: APPROVED },
      });
    expect((await restatedAt(stated)).step('fix').side_effect_outcome).toBe('done');
    expect((await restatedAt(0.99, human('ok'))).step('fix').side_effect_outcome).toBe('done');
    const unapproved = await restatedAt(stated + 0.01);
    expect(unapproved.report.sideEffects).toEqual([]);
    expect(unapproved.ended_by).toEqual({
      step: 'fix',
      action: 'escalate',
      reason: expect.stringContaining('"a" gave its confidence only when asked to restate'),
    });
  });

  test('ends the run quietly only at a confidence that it gave before restating', async () => {
    const after = (first) => play([agent('a'), agent('b')], { answers: { a: [first, sure(0.9, { proceed: false })] } });
    expect((await after('It is noise, 90% sure.')).status).toBe('stopped');
    expect((await after('It may be noise.')).ended_by).toMatchObject({
      action: 'escalate',
      reason: 'it said proceed: false, but gave its confidence only when asked to restate its answer',
    });
  });

  test('is asked again at once for its guardrail, which shares its retries with restating', async () => {
    const guardrail = { expect: 'output.services | length > 0', feedback: 'Name one, not "{{ output.summary }}".' };
    const run = await play([agent('a', { guardrail })], { answers: { a: ['prose', sure(0.9, { services: [] })] } });
    expect(run.called).toEqual(['a', 'a:restate', 'a']);
    expect(run.prompt('a')).toMatch(/^Do a\.\n\n.*Name one, not "sure at 0.9"/);
    expect(run.step('a')).toMatchObject({ status: 'failed', error: expect.stringContaining('guardrail was not met') });
    expect(run.world.seconds).toBe(0);
  });

  test('retries a spent guardrail like any other error', async () => {
    const keys = { guardrail: { expect: '1 // output.n', max_retries: 0 }, on_error: 'retry' };
    const run = await play([agent('a', keys)], { answers: { a: [sure(0.9, { n: 0 }), sure(0.9, { n: 1 })] } });
    expect([run.status, run.world.seconds]).toEqual(['completed', 1]);
  });

  test("gets the lower of its own and its verifier's score", async () => {
    const work = { toolCalls: [{ name: 'get_pods', input: { n: 1 }, result: 'all crashing', is_error: false }] };
    const steps = [
      agent('a', { verifier, confidence_threshold: 0.5 }),
      agent('b', { verifier, prompt_template: '{{ steps.a.confidence }}' }),
    ];
    const run = await play(steps, { answers: { 'a:verify': sure(0.6), b: sure(0.7), 'b:verify': sure(1) }, work });
    for (const seen of ['Do a.', 'sure at 0.9', 'all crashing']) expect(run.prompt('a:verify')).toContain(seen);
    expect(run.step('a')).toMatchObject({ confidence: 0.6, unverified_confidence: 0.9, tool_calls: work.toolCalls });
    expect(run.step('b')).toMatchObject({ prompt: '0.6', confidence: 0.7, status: 'escalated' });
  });

  test('calls a conditional verifier only below its trigger, and retries it alone', async () => {
    const keys = { verifier: { ...verifier, trigger: { confidence_below: 0.9 } }, max_retries: 1 };
    const run = await play([agent('a', keys), agent('b', keys)], { answers: { b: sure(0.8), 'b:verify': failure() } });
    expect(run.called).toEqual(['a', 'b', 'b:verify', 'b:verify']);
    expect(run.step('b')).toMatchObject({ status: 'failed', error: 'verifier: boom', output: null });
  });

  test('of `http` scores by its `expect`, and has no score without one', async () => {
    const http = (name, more) => ({ name, executor: 'http', executor_config: { url: 'http://api.test/', ...more } });
    const steps = [
      http('a'),
      http('b', { expect: 'response.body.ok' }),
      http('c', { expect: 'response.status_code == 204' }),
    ];
    const run = await play(steps, {
      otherwise: { summary: 'OK', status_code: 200, body: { ok: true, confidence: 1 } },
    });
    expect(run.steps.map(({ confidence }) => confidence)).toEqual([null, 1, 0]);
    expect(run.status).toBe('escalated');
    expect(run.ended_by.reason).toBe('confidence 0 is below 0.75: its expect was not met: response.status_code == 204');
  });

  test.each([85, NaN, true, null, 'high', -0.1])(
    "fails on a custom executor's confidence of %p",
    async (confidence) => {
      expect((await play([tool('a')], { answers: { a: { confidence } } })).status).toBe('failed');
    },
  );

  test("cannot forge the engine's fields", async () => {
    const a =
      '{"confidence":0.1,"summary":"x","status":"completed","is":"output","usage":{},"__proto__":{"confidence":1}}';
    const run = await play([agent('a')], { answers: { a } });
    expect(run.step('a')).toMatchObject({ status: 'escalated', confidence: 0.1 });
    expect(run.step('a').usage).toBeUndefined();
  });

  test('sees an output as it would after a restart', async () => {
    const a = { when: new Date(0), gone: undefined, big: Infinity };
    expect((await play([tool('a')], { answers: { a } })).step('a').output).toStrictEqual(JSON.parse(JSON.stringify(a)));
  });
});

describe('secrets', () => {
  test('reach the executor that needs them, and no record, prompt or journal row', async () => {
    const secret = 'hunter2-hunter2';
    const escaped = `{"confidence": 0.9, "summary": "\\u0068${secret.slice(1)}"}`;
    const steps = [
      agent('a', { executor_config: { agent: 'sre', session_key: '${TOKEN}' }, max_retries: 1 }),
      { fan_out: { ...agent('f', { prompt_template: '{{ item }}' }), over: [secret] } },
    ];
    const run = await play(steps, {
      env: { TOKEN: secret },
      answers: { a: [failure(`bad token ${secret}`), `90% sure: {"confidence": ${secret}}`, escaped] },
      work: { toolCalls: [{ name: 'env', input: { [secret]: 1 }, result: secret, is_error: false }] },
    });
    expect(run.status).toBe('completed');
    expect(run.world.calls[0].config.session_key).toBe(secret);
    const seen = [
      run.steps,
      [...run.world.rows],
      run.world.calls.map(({ prompt }) => prompt),
      await run.world.progress(),
    ];
    expect(JSON.stringify(seen)).not.toMatch(/hunter/);
  });

  test('cannot mask a score away', async () => {
    const world = new World([agent('a')], { answers: { a: sure(0.1) } });
    world.masker = new Masker((text) => text.replace(/[a-z]{10}/g, '*'));
    expect((await world.run()).status).toBe('escalated');
  });
});

describe('a budget', () => {
  const work = { model: 'm', usage: { input_tokens: 50, output_tokens: 10 } };
  const within = (max_tokens, steps, options) => play({ budget: { max_tokens }, steps }, { work, ...options });

  test('counts failed attempts and verifiers', async () => {
    const run = await within(170, [agent('a', { verifier, max_retries: 1 }), agent('b')], {
      answers: { a: [failure('boom', work), sure(0.9)] },
    });
    expect(run.called).toEqual(['a', 'a', 'a:verify']);
    expect(run.ended_by).toEqual({
      step: 'b',
      action: 'escalate',
      reason: 'the run has passed its budget of 170 tokens',
    });
    expect(run.usage).toEqual({
      input_tokens: 150,
      output_tokens: 30,
      by_model: { m: { input_tokens: 150, output_tokens: 30 } },
    });
  });

  test('stops calls that were waiting for a slot, under any join', async () => {
    const run = await within(100, [{ fan_out: { ...agent('f'), over: [1, 2, 3, 4, 5], join: 'any_must_pass' } }], {
      slots: 1,
    });
    expect(run.called).toEqual(['f/0', 'f/1']);
    expect([run.status, run.report.endings.length]).toEqual(['escalated', 1]);
  });

  test('escalates when the last call passes it, but not when it is met exactly', async () => {
    expect((await within(59, [agent('a')])).status).toBe('escalated');
    expect((await within(60, [agent('a')])).status).toBe('completed');
  });
});

test('the report has what notification templates need', async () => {
  const steps = [agent('a', { on_error: 'continue' }), agent('b', { on_low_confidence: 'abort' })];
  const { report } = await play(steps, { answers: { a: failure(), b: sure(0.2) } });
  expect(report.endings).toEqual([
    { step: 'b', action: 'abort', reason: 'confidence 0.2 is below 0.75', notification: 'notify' },
  ]);
  expect(report.variables()).toMatchObject({
    status: 'failed',
    reason: 'confidence 0.2 is below 0.75',
    confidence: 0.2,
    confidence_threshold: 0.75,
    step_summary: 'sure at 0.2',
    errors: ['a: boom'],
    labels: { service: 'api' },
  });
});
