import { describe, expect, test } from '@jest/globals';
import { action, after, agent, APPROVED, failure, human, never, play, sure, tool } from '../world.js';

const parallel = (steps, keys = {}) => ({ parallel: { name: 'g', steps, ...keys } });
const fanOut = (over, keys = {}) => ({ fan_out: { ...(keys.steps ? {} : agent('f')), name: 'f', over, ...keys } });
const loop = (over, steps, keys = {}) => ({ loop: { name: 'l', over, steps, ...keys } });
const list = (...steps) => ({ if: { condition: 'true', then: steps } });
const NOTHING_TO_DO = sure(0.9, { proceed: false });

describe('a join', () => {
  test.each([
    ['all_must_pass', [0.9, 0.6, 0.8], 0.6, 'escalated'],
    ['any_must_pass', [0.1, 0.8, 0.3], 0.8, 'completed'],
    ['weighted_average', [0.7, 0.7, 0.7], 0.7, 'completed'],
    ['weighted_average', [1, 0.3, 1], 0.65, 'escalated'],
  ])('%s of %j scores %d', async (join, scores, confidence, status) => {
    const steps = [agent('a'), agent('b', { weight: 2 }), agent('c')];
    const answers = { a: sure(scores[0]), b: sure(scores[1]), c: sure(scores[2]) };
    const run = await play([parallel(steps, { join, confidence_threshold: 0.7 })], { answers });
    expect(run.step('g')).toMatchObject({ confidence, status });
    expect(run.step_statuses).toEqual({ a: 'completed', b: 'completed', c: 'completed', g: status });
  });

  test.each([
    ['all were skipped', [agent('a', { when: 'false' })], 'skipped', null],
    ['none succeeded', [agent('a', { when: 'false' }), agent('bad', { on_error: 'continue' })], 'escalated', 0],
    ['nothing in a list succeeded', [list(agent('bad', { on_error: 'continue' }))], 'escalated', 0],
    ['one failed and went on', [agent('a'), agent('bad', { on_error: 'continue' })], 'completed', 0.9],
    ['none is evidence', [tool('plain'), human('ok')], 'completed', null],
  ])('where %s', async (_, steps, status, confidence) => {
    const run = await play([parallel(steps)], { answers: { bad: failure(), plain: 'done' }, decide: { ok: APPROVED } });
    expect(run.step('g')).toMatchObject({ status, confidence });
  });

  test("scores a list by its lowest step, whose own gate is at the group's threshold and is never outvoted", async () => {
    const group = parallel([list(agent('a'), agent('b')), agent('c')], {
      join: 'weighted_average',
      confidence_threshold: 0.5,
    });
    expect((await play([group], { answers: { a: sure(0.5) } })).step('g').confidence).toBe(0.7);
    expect((await play([group], { answers: { a: sure(0.4) } })).ended_by).toMatchObject({
      step: 'a',
      action: 'escalate',
    });
  });

  test('scores a nested group by its join, and a repeat by its last round', async () => {
    const inner = parallel([agent('a'), agent('b')], { name: 'inner', join: 'any_must_pass' });
    const poll = {
      repeat: { until: 'steps.c.confidence == 1', steps: [agent('c', { on_low_confidence: 'proceed' })] },
    };
    const run = await play([parallel([inner, poll])], { answers: { a: sure(0), c: [sure(0), sure(1)] } });
    expect(run.step('g').confidence).toBe(0.9);
  });
});

describe('branches', () => {
  test('do not see each other, and are seen afterwards in declared order', async () => {
    const steps = [
      agent('first'),
      parallel([agent('slow'), agent('quick'), list(agent('a'), agent('b'))]),
      tool('last'),
    ];
    const run = await play(steps, { answers: { slow: after(9, sure(0.8)), a: after(20, sure(1)) } });
    const context = (step) => run.world.calls.find((call) => call.step === step).context;
    expect(Object.keys(context('b').steps)).toEqual(['first', 'a']);
    expect(context('last').steps.slow.confidence).toBe(0.8);
    expect(context('last').previous_output).toBe(context('last').steps.g);
    expect(context('last').steps.g).toMatchObject({
      confidence: 0.8,
      summary: 'sure at 0.8\nsure at 0.9\nsure at 0.9',
      branches: [{ name: 'slow', item: null, status: 'completed', output: sure(0.8) }, { name: 'quick' }, {}],
    });
    expect(run.steps.map(({ step }) => step)).toEqual(['first', 'slow', 'quick', 'a', 'b', 'if-1', 'g', 'last']);
  });

  test('of a fan_out have their item, and paths at any depth', async () => {
    const inner = fanOut('service.pods', {
      name: 'pods',
      prompt_template: '{{ item }} {{ fan_out_total }} {{ steps.look.summary }}',
    });
    const steps = [agent('look', { prompt_template: '{{ service.name }} {{ fan_out_index }}' }), inner];
    const over = [
      { name: 'api', pods: ['x'] },
      { name: 'db', pods: ['y', 'z'] },
    ];
    const prompt_template =
      "{{ steps['f/1/look'].summary }}, {{ steps['f/1/pods/0'].summary }}, {{ steps['f/1'].branches | length }}";
    const run = await play([fanOut(over, { as: 'service', steps }), tool('last', { prompt_template })], {
      answers: { 'f/1/look': sure(0.8), 'f/1/pods/0': sure(1) },
    });
    expect(run.step('f/1/look').prompt).toBe('db 1');
    expect(run.step('f/1/pods/1')).toMatchObject({ prompt: 'z 2 sure at 0.8', parent: 'f/1/pods', item: 'z' });
    expect(run.step('f/1')).toMatchObject({ kind: 'branch', parent: 'f', item: over[1], confidence: 0.8 });
    expect(run.step('last').prompt).toBe('sure at 0.8, sure at 1, 2');
  });

  test('start no more than max_concurrency at a time', async () => {
    const run = await play([fanOut([1, 2, 3, 4, 5], { max_concurrency: 2 })], { otherwise: after(10, sure(1)) });
    expect(run.world.calls.map(({ at }) => at)).toEqual([0, 0, 10, 10, 20]);
  });

  test('time out as a whole, retries and verifier included', async () => {
    const verifier = { executor: 'gateway', executor_config: { agent: 'sceptic' } };
    const group = fanOut([1, 2], { timeout_seconds: 10, on_error: 'retry', verifier });
    const run = await play([group], {
      answers: { 'f/1': [after(4, failure()), after(4, sure(1))], 'f/1:verify': never },
    });
    expect(run.step('f/1')).toMatchObject({ status: 'failed', error: 'the branch timed out after 10 s' });
    expect([run.step_statuses['f/0'], run.world.seconds]).toEqual(['completed', 10]);
    expect(run.world.calls.at(-1).signal.aborted).toBe(true);
  });

  test('that time out follow their on_error, and cut short what they hold', async () => {
    const steps = [
      agent('a', { on_error: 'continue' }),
      list(agent('b', { on_error: 'continue' }), agent('c')),
      agent('d'),
    ];
    const run = await play([parallel(steps, { timeout_seconds: 1 })], { answers: { a: never, b: never } });
    expect(run.step_statuses).toEqual({ a: 'failed', b: 'cancelled', 'if-1': 'failed', d: 'completed', g: 'failed' });
    expect(run.report.endings.map(({ step }) => step)).toEqual(['if-1']);
  });
});

describe('when a branch stops on an error', () => {
  const steps = [agent('a'), agent('b'), agent('c')];
  const answers = { a: after(5, failure('late')), b: after(1, failure('early')), c: after(9, sure(0.9)) };

  test('fail_all lets the others finish, and reports all errors in declared order', async () => {
    const run = await play([parallel(steps), tool('last')], { answers });
    expect(run.step_statuses).toEqual({ a: 'failed', b: 'failed', c: 'completed', g: 'failed' });
    expect(run.ended_by).toEqual({ step: 'a', action: 'fail', reason: 'late. Also: b: early' });
    expect(run.report.variables().errors).toEqual(['a: late', 'b: early']);
  });

  test('fail_fast cancels reads and starts no more, but lets a side effect finish', async () => {
    const group = parallel([agent('a'), agent('b'), action('c'), agent('d'), agent('e')], {
      on_failure: 'fail_fast',
      max_concurrency: 3,
    });
    const run = await play([group], { answers });
    expect(run.step_statuses).toEqual({ a: 'cancelled', b: 'failed', c: 'completed', g: 'failed' });
    expect(run.world.calls.map(({ signal }) => signal.aborted)).toEqual([true, false, false]);
    expect(run.report.sideEffects).toEqual([{ step: 'c', outcome: 'done' }]);
  });

  test('partial_ok goes on without the error text, and the run still fails', async () => {
    const run = await play([parallel(steps, { join: 'any_must_pass' }), tool('last')], { answers });
    expect(run).toMatchObject({ status: 'failed', ended_by: null });
    expect(run.step('a')).toMatchObject({ output: null, error: 'late' });
    expect(JSON.stringify(run.world.calls.at(-1).context)).not.toMatch(/\blate|early/);
  });

  test('escalate beats fail, then abort, then stop', async () => {
    const end = (name, status) => ({ end: { name, status } });
    const run = await play([parallel([end('s', 'stopped'), end('x', 'aborted'), agent('a'), end('e', 'escalated')])], {
      answers,
    });
    expect(run.report.endings.map(({ step }) => step)).toEqual(['e', 'a', 'x', 's']);
    expect(run).toMatchObject({ status: 'failed', ended_by: { step: 'e', action: 'escalate' } });
  });
});

describe('proceed: false', () => {
  const two = [agent('a'), agent('b')];
  test.each([
    ['one branch of a parallel', parallel(two), { a: NOTHING_TO_DO }, 'stopped'],
    ['a parallel whose gate trips', parallel(two), { a: NOTHING_TO_DO, b: sure(0.1) }, 'escalated'],
    ['one under any_must_pass', parallel(two, { join: 'any_must_pass' }), { a: NOTHING_TO_DO }, 'completed'],
    [
      'all under any_must_pass',
      parallel(two, { join: 'any_must_pass' }),
      { a: NOTHING_TO_DO, b: NOTHING_TO_DO },
      'stopped',
    ],
    ['one item of a fan_out', fanOut([1, 2]), { 'f/0': NOTHING_TO_DO }, 'completed'],
    ['every item of a fan_out', fanOut([1, 2]), { 'f/0': NOTHING_TO_DO, 'f/1': NOTHING_TO_DO }, 'stopped'],
    ['one item of a loop', loop([1, 2], two), { 'l/0/a': NOTHING_TO_DO }, 'completed'],
    ['every item of a loop', loop([1, 2], two), { 'l/0/a': NOTHING_TO_DO, 'l/1/b': NOTHING_TO_DO }, 'stopped'],
    ['a parallel in one item', fanOut([1, 2], { steps: [parallel(two)] }), { 'f/0/a': NOTHING_TO_DO }, 'completed'],
    ['a repeat', { repeat: { until: 'false', steps: two } }, { a: NOTHING_TO_DO }, 'stopped'],
  ])('in %s', async (_, entry, answers, status) => {
    const run = await play([entry, tool('last')], { answers });
    expect([run.status, run.called.includes('last')]).toEqual([status, status === 'completed']);
  });

  test('ends the rest of its item, whereas `end` ends the run', async () => {
    const run = await play([loop([1, 2], two)], { answers: { 'l/0/a': NOTHING_TO_DO } });
    expect(run.called).toEqual(['l/0/a', 'l/1/a', 'l/1/b']);
    const end = { end: { when: 'item == 1', status: 'stopped', reason: 'item {{ item }}' } };
    expect((await play([loop([1, 2], [end, agent('a')])])).ended_by).toMatchObject({
      action: 'stop',
      reason: 'item 1',
    });
  });
});

describe('over', () => {
  const answers = { find: sure(1, { names: ['a', 'b'], text: "['a', 'b']", prose: 'a and b', none: [] }) };
  const over = (value, keys = {}) => play([agent('find'), fanOut(value, keys), tool('last')], { answers });

  test.each([
    [['a', '{{ "b" }}']],
    ['steps.find.names'],
    ['{{ steps.find.names }}'],
    ['steps.find.text'],
    ['["a", "{{ "b" }}"]'],
  ])('%j is a list', async (value) => {
    expect((await over(value)).step('f').output.branches.map(({ item }) => item)).toEqual(['a', 'b']);
  });

  test.each([
    ['steps.find.prose', {}, 'over: expected a list, but got "a and b"'],
    ['steps.find.nope', { on_error: 'continue' }, 'over: expected a list, but the value is missing'],
    ['steps.find.names', { max_items: 1 }, 'over: the list has 2 items, more than max_items (1)'],
    ['steps.find.none', { on_empty: 'abort' }, 'over: the list is empty (on_empty: abort)'],
  ])('%s with %j fails the group before any branch starts', async (value, keys, reason) => {
    const run = await over(value, keys);
    expect([run.ended_by, run.called]).toEqual([{ step: 'f', action: 'fail', reason }, ['find']]);
  });

  test('an empty list completes the group, or skips it', async () => {
    expect((await over('steps.find.none')).step('f')).toMatchObject({ status: 'completed', confidence: 1 });
    expect((await over('steps.find.none', { on_empty: 'skip' })).step('f').status).toBe('skipped');
  });
});

describe('other entries', () => {
  test('a loop takes its items in turn, each seeing the one before', async () => {
    const steps = [agent('a', { prompt_template: '{{ loop_index }}/{{ loop_total }} {{ previous_output.summary }}' })];
    const run = await play([loop([1, 2], steps)], { otherwise: after(5, sure(0.8)) });
    expect([run.step('l/1/a').prompt, run.world.seconds]).toEqual(['1/2 sure at 0.8', 10]);
  });

  test('a parallel loop lets items in flight finish after one stops, and starts no more', async () => {
    const run = await play([loop([1, 2, 3], [agent('a'), agent('b')], { parallel: true, max_concurrency: 2 })], {
      answers: { 'l/0/a': sure(0.1), 'l/1/a': after(5, sure(1)) },
    });
    expect([run.status, run.called]).toEqual(['escalated', ['l/0/a', 'l/1/a', 'l/1/b']]);
  });

  test('`if` and `route` choose one list', async () => {
    const run = await play([
      { if: { condition: '[]', then: [tool('a')], else: [tool('b')] } },
      { route: { on: '500 + 3', cases: { 503: [tool('c')] }, default: [tool('d')] } },
      { route: { on: "'constructor'", cases: { x: [tool('e')] }, default: [tool('f')] } },
      { route: { name: 'r', on: 'labels.service', cases: { db: [tool('g')] }, on_error: 'continue' } },
      tool('h'),
    ]);
    expect(run.called).toEqual(['b', 'c', 'f', 'h']);
    expect([run.status, run.step('r').error]).toEqual(['failed', 'no case matches "api", and there is no default']);
  });

  test('a repeat runs, then tests, and fails when it runs out', async () => {
    const steps = [tool('poll', { prompt_template: '{{ repeat_index }}' })];
    const repeat = { repeat: { name: 'r', until: 'steps.poll.up', delay_seconds: 30, max_iterations: 3, steps } };
    const recovered = await play([repeat], { answers: { poll: [{ up: false }, { up: true }] } });
    expect([recovered.status, recovered.world.calls.map(({ at, prompt }) => [at, prompt])]).toEqual([
      'completed',
      [
        [0, '0'],
        [30, '1'],
      ],
    ]);
    const spent = await play([repeat], { answers: { poll: { up: false } } });
    expect([spent.ended_by.step, spent.status, spent.world.seconds]).toEqual(['r', 'failed', 60]);
  });

  test('an `end` whose reason is broken still ends as its author said', async () => {
    const run = await play([{ end: { status: 'escalated', reason: '{{ 1 // 0 }}' } }]);
    expect(run).toMatchObject({
      status: 'escalated',
      ended_by: { reason: expect.stringContaining('could not be rendered') },
    });
  });
});
