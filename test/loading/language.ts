import { describe, expect, test } from '@jest/globals';
import { compilePipeline } from '../../src/pipeline/compile/index.js';
import { showDraft } from '../../src/pipeline/request/draft.js';
import { listSideEffects } from '../../src/pipeline/side-effects.js';
import { byName, compile, http, human, post, problemsOf, reads, step } from './rig.js';

const agent = (name, keys = {}) => ({ name, executor: 'openclaw', prompt_template: 'Look.', ...keys });
const fanOut = (steps, keys = {}) => ({ fan_out: { name: 'each', over: 'alerts', steps, ...keys } });
const repeat = (steps, keys = {}) => ({ repeat: { until: 'true', steps, ...keys } });
const branch = (then, otherwise = []) => ({ if: { condition: 'labels.x', then, else: otherwise } });
const nest = (levels) => (levels === 0 ? step('deep') : branch([nest(levels - 1)]));

describe('defaults', () => {
  test('of a step, an approval and the groups', () => {
    const entries = byName(
      compile([
        agent('a'),
        step('b', { on_error: 'retry' }),
        step('c', { on_error: 'continue', max_retries: 1 }),
        { parallel: { join: 'any_must_pass', steps: [step('d')] } },
        { loop: { over: 'alerts', steps: [step('e')] } },
        { name: 'beside', when: 'labels.x', loop: { over: 'alerts', steps: [step('f')] } },
        fanOut([human('ask'), step('act')]),
      ]),
    );
    expect(entries.a).toMatchObject({
      gate: { confidence_threshold: 0.75, on_low_confidence: 'escalate', on_abort: 'notify' },
      on_error: 'stop',
      max_retries: 0,
      retry_delay_seconds: 1,
      timeout_seconds: null,
      guardrail: { expect: null, max_retries: 2 },
    });
    expect(showDraft(entries.a.config.render({}))).toEqual({ agent: 'main' });
    expect([entries.b.max_retries, entries.c.max_retries, entries.d.gate]).toEqual([3, 1, null]);
    expect(entries['parallel-1'].on_failure).toBe('partial_ok');
    expect(entries['loop-1']).toMatchObject({ as: 'item', max_items: 1000, parallel: false });
    expect(entries.beside.when.expression.source).toBe('labels.x');
    expect(entries.each).toMatchObject({ max_items: 20, on_empty: 'complete', on_failure: 'fail_all' });
    expect(entries.ask).toMatchObject({ timeout_seconds: 1800, while_firing: null });
  });

  test("gates inside a group start from the group's threshold", () => {
    const inner = [branch([step('a'), step('b', { confidence_threshold: 0.9 })]), fanOut([step('c')])];
    const { a, b, c, after } = byName(
      compile([{ parallel: { confidence_threshold: 0.5, steps: inner } }, step('after')]),
    );
    expect([a, b, c, after].map(({ gate }) => gate.confidence_threshold)).toEqual([0.5, 0.9, 0.5, 0.75]);
  });

  test('a one-step fan_out shares its keys between the group and the branch', () => {
    const keys = { over: 'alerts', timeout_seconds: 9, confidence_threshold: 0.4, on_error: 'continue' };
    const [work, ask] = compile([
      { fan_out: { ...keys, executor: 'run' } },
      { fan_out: { ...keys, executor: 'human' } },
    ]).steps;
    expect(work).toMatchObject({ on_error: 'stop', timeout_seconds: 9, gate: { confidence_threshold: 0.4 } });
    expect(work.branch).toMatchObject({ on_error: 'continue', timeout_seconds: null, gate: null });
    expect([ask.timeout_seconds, ask.branch.timeout_seconds]).toEqual([null, 9]);
  });

  test('side effects are writes over HTTP, and agents and plugins after an approval', () => {
    const get = (name, method) => http(name, { method, url: 'http://ops/' });
    const pipeline = compile([
      agent('before'),
      get('put', 'put'),
      agent('said', { side_effect: true }),
      branch([human('ask')]),
      agent('agent'),
      step('plugin'),
      get('head', 'Head'),
      agent('denied', { side_effect: false }),
    ]);
    const effects = listSideEffects(pipeline).map(({ step }) => [step.name, step.may_write]);
    expect(Object.fromEntries(effects)).toEqual({ put: false, said: true, agent: false, plugin: false });
  });

  test('whatever can skip an approval is strict', () => {
    const [when, choice, route, list, rounds, plain] = compile([
      human('a', { when: 'labels.x' }),
      branch([], [{ parallel: { steps: [human('b')] } }]),
      { route: { on: 'labels.x', cases: { x: [human('c')] } } },
      fanOut([human('d')]),
      repeat([human('e')]),
      branch([step('f')]),
    ]).steps;
    const conditions = [when.when, choice.condition, route.on, list, rounds.until, plain.condition];
    expect(conditions.map(({ strict }) => strict)).toEqual([true, true, true, true, true, false]);
  });

  test('approvers can come from vars', () => {
    const config = { approvers: '{{ owners }}', min_approvals: '{{ owners | length }}' };
    const [ask] = compile([human('ask', { executor_config: config })], { vars: { owners: ['U1', 'S2'] } }).steps;
    expect(showDraft(ask.config.render({}))).toEqual({ approvers: ['U1', 'S2'], min_approvals: 2, on_reject: 'abort' });
  });

  test("a custom executor that takes a built-in's name is custom", () => {
    const steps = [{ name: 'a', executor: 'http', executor_config: { method: 'POST', anything: 1 } }];
    expect(compilePipeline({ steps }, { executors: ['http'] }).steps[0].side_effect).toBe(false);
  });

  test('variables are listed, with whether a default always covers them', () => {
    const config = { a: '${A} ${B:-x}', b: ['${A:-y}', '$${C}'] };
    expect(compile([step('a', { executor_config: config, prompt_template: '${D}' })]).variables).toEqual([
      { name: 'A', hasDefault: false },
      { name: 'B', hasDefault: true },
    ]);
  });
});

test.each([
  ['nothing', [post('act')], 'act: '],
  ['an approval before it', [human('ask'), step('x', { side_effect: false }), branch([post('act')])], 'act: ask'],
  ['an approval after it', [post('act'), human('ask')], 'act: '],
  ['an approval with a when', [human('ask', { when: 'labels.x' }), post('act')], 'act: maybe ask'],
  ['a sure approval, then a doubtful one', [human('a'), human('b', { when: 'labels.x' }), post('act')], 'act: a'],
  ['an approval in one arm', [branch([human('ask')]), post('act')], 'act: maybe ask'],
  ['an approval in each arm', [branch([human('a')], [human('b')]), post('act')], 'act: a,b'],
  ['an approval in the other arm', [branch([human('ask')], [post('act')])], 'act: '],
  ['an approval for each item', [fanOut([human('ask'), post('act')])], 'each/*/act: ask'],
  ['a list that may be empty', [fanOut([human('ask')]), post('act')], 'act: maybe ask'],
  ['a human branch', [{ parallel: { steps: [step('x'), human('ask')] } }, post('act')], 'act: ask'],
])('a side effect guarded by %s', (_, steps, expected) => {
  const listed = listSideEffects(compile(steps)).map(
    ({ path, approvals, isConditional }) => `${path}: ${isConditional ? 'maybe ' : ''}${approvals.map((a) => a.name)}`,
  );
  expect(listed).toEqual([expected]);
});

test.each([
  [
    'an earlier step, in either spelling',
    [step('a-b'), reads('c', "steps.a_b.x ~ steps['a-b'].x ~ step_statuses.a_b")],
  ],
  [
    'branches and arms, afterwards',
    [{ parallel: { steps: [step('a')] } }, branch([step('b')]), reads('c', '[steps.a, steps.b]')],
  ],
  [
    'items, from inside and outside',
    [fanOut([step('a'), reads('b', 'steps.a')]), reads('c', "steps['each/0/a'] ~ steps['each/1']")],
  ],
  [
    'nested items',
    [
      fanOut([fanOut([step('a')], { name: 'in' }), reads('b', "steps['in/0/a']")]),
      reads('c', "steps['each/0/in/1/a']"),
    ],
  ],
  [
    "a loop's earlier items",
    [{ loop: { name: 'l', over: 'alerts', steps: [reads('a', "steps['l/0'] ~ loop_index")] } }],
  ],
  ['an earlier round', [repeat([reads('a', 'steps.b ~ steps.a ~ repeat_index'), step('b')], { until: 'steps.b.ok' })]],
  [
    'names that the template binds',
    [step('a', { prompt_template: '{% for x in alerts %}{{ x }}{{ loop.index }}{% endfor %}' })],
  ],
  ['a side effect approved in each round', [repeat([human('ask'), post('act')])]],
  [
    'a branch with its own approval beside another',
    [{ parallel: { steps: [branch([human('ask'), post('a')]), post('b')] } }],
  ],
  [
    "a step's keys for errors and scores on an approval",
    [human('ask', { on_error: 'retry', max_retries: 2, confidence_threshold: 0, on_low_confidence: 'proceed' })],
  ],
  ["an on_abort that names the config's entry", [step('a', { on_abort: 'page' })]],
  ['a generator as a list', [fanOut([step('a', { when: 'alerts | select | list' })], { over: 'alerts | select' })]],
  ['ten levels', [nest(10)]],
])('loads %s', (_, steps) => {
  expect(problemsOf(() => compile(steps))).toEqual([]);
});

const verified = (verifier) => [step('a', { verifier })];

test.each([
  [[step('a', { on_eror: 'stop' })], 'steps[0].on_eror: unknown key; did you mean "on_error"?'],
  [[{ name: 'a', exector: 'run' }], 'did you mean "executor"?'],
  [[{ 'fan-out': { over: 'alerts', executor: 'run' } }], 'did you mean "fan_out"?'],
  [[step('a', { executor: 'gatway' })], 'unknown executor "gatway"; did you mean "gateway"?'],
  [[agent('a', { executor: 'agent', executor_config: { agent: 'triag' } })], 'did you mean "triage"?'],
  [[agent('a', { executor_config: { agnet: 'x' } })], 'did you mean "agent"?'],
  [[agent('a', { prompt_template: ' ' })], 'an agent step needs a prompt'],
  [[step('a', { confidence_threshold: 75 })], 'must be at most 1'],
  [[{ executor: 'run' }], 'steps[0].name: is required'],
  [[], 'steps: must not be empty'],
  [[step('a/b')], 'must not contain "/"'],
  [[step('a-b'), branch([step('a_b')])], '"a_b" and "a-b" are the same'],
  [[reads('a', 'lables.x')], 'unknown variable "lables"; did you mean "labels"?'],
  [[reads('a', 'output')], 'only in a guardrail'],
  [[fanOut([step('a')], { when: 'item' })], 'only in a fan_out or loop'],
  [[fanOut([reads('a', 'loop_index')])], 'only in a loop'],
  [[fanOut([step('a')], { as: 'labels' })], 'would shadow'],
  [[step('a-b'), reads('c', 'steps.a-b.summary')], "write steps['a-b']"],
  [[step('triage'), reads('b', 'steps.triag')], 'did you mean "triage"?'],
  [[reads('a', 'steps.b'), step('b')], '"b" cannot have run yet'],
  [[reads('a', 'steps.a')], '"a" cannot have run yet'],
  [[{ parallel: { steps: [step('a'), reads('b', 'steps.a')] } }], 'do not see each other'],
  [[branch([step('a')], [reads('b', 'steps.a')])], 'in another arm'],
  [[fanOut([step('a')]), reads('b', 'steps.a')], "read it as steps['each/0/a']"],
  [[fanOut([reads('a', "steps['each/0']")])], '"each" cannot have run yet'],
  [[fanOut([step('a')]), reads('b', "steps['each/a']")], 'by its index'],
  [[repeat([fanOut([reads('a', 'steps.b'), step('b')])])], '"b" cannot have run yet'],
  [[{ parallel: { steps: [step('a', { on_low_confidence: 'abort' })] } }], 'judged by the join alone'],
  [[{ parallel: { steps: [human('a', { on_low_confidence: 'proceed' })] } }], 'judged by the join alone'],
  [[step('a', { when: 'alerts | select' })], 'add | list after select'],
  [[step('a', { guardrail: { expect: 'output.ok and (output.a or output.b | reject)' } })], 'add | list'],
  [[{ if: { condition: "{{ alerts | map(attribute='x') if alerts else 0 }}", then: [] } }], 'add | list'],
  [[repeat([step('a')], { until: 'alerts | unique' })], 'add | list'],
  [[http('a', { url: 'http://a/', expect: "response.body | selectattr('up')" })], 'add | list'],
  [[{ parallel: { steps: [step('a', { weight: 0 })] } }], 'must be above 0'],
  [[step('a', { weight: 2 })], 'only a branch'],
  [[fanOut([step('a')], { on_error: 'continue' })], 'takes this key on those steps'],
  [[{ name: 'x', repeat: { name: 'y', until: 'true', steps: [step('a')] } }], 'also written inside'],
  [[step('a', { on_abort: 'pag' })], 'no notifications entry "pag"; did you mean "page"?'],
  [[nest(11)], 'more than 10 levels'],
  [[human('ask'), repeat([post('act')])], 'side effect in a repeat'],
  [[repeat([post('act'), human('ask')])], 'side effect in a repeat'],
  [[{ parallel: { steps: [branch([post('act')]), human('ask')] } }], 'would not wait for it'],
  [[human('ask', { guardrail: { expect: 'true' } })], 'does not apply to a human step'],
  [[human('ask', { executor_config: { approvers: [] } })], 'at least one approver'],
  [[human('ask', { executor_config: { approvers: null } })], 'at least one approver'],
  [[human('ask', { executor_config: { approvers: ['Ursula'] } })], 'Slack member id'],
  [[human('ask', { executor_config: { approvers: ['{{ labels.owner }}'] } })], 'alert or agent data'],
  [[human('ask', { executor_config: { min_approvals: '{% if labels.x %}1{% endif %}' } })], 'alert or agent data'],
  [verified({ executor: 'human' }), 'cannot be human'],
  [
    verified({ executor: 'http', executor_config: { method: 'POST', url: 'http://a/' } }),
    'must not have a side effect',
  ],
  [verified({ executor: 'http', executor_config: { url: 'http://a/' } }), 'needs an `expect`'],
  [verified({ executor: 'run', trigger: { always: false } }), 'would never run'],
  [[http('a', { method: '{{ labels.verb }}', url: 'http://a/' })], 'must be written out'],
  [[http('a', { url: '{{ labels.url }}' })], 'neither may come from alert or agent data'],
  [[http('a', { url: 'https://api.example.com{{ labels.path }}' })], 'neither may come from alert or agent data'],
  [[http('a', { url: 'http://a/', headers: { Host: '{{ labels.host }}' } })], 'the host may not come'],
  [[http('a', { url: 'http://a/${TOKEN_{{ labels.env }}}' })], 'a variable is written ${NAME}'],
])('refusal %#', (steps, message) => {
  expect(problemsOf(() => compile(steps))).toEqual([expect.stringContaining(message)]);
});

test.each([
  [{ vars: { summary: 'x' } }, 'would shadow'],
  [{ vars: { 'my-team': 'x' } }, 'could not read'],
  [{ trigger: { matchers: ['a=~"(?=b)"'] } }, 'not an RE2'],
  [{ notifications: { escalte: { channel: 'log' } } }, 'did you mean "escalate"?'],
  [{ notifications: { unmatched: { channel: 'log' } } }, "belongs in the config's"],
  [{ notifications: { escalate: [{ channel: 'webhook' }] } }, 'config.url: is required'],
  [{ notifications: { escalate: { channel: 'log', template: '{{ reasn }}' } } }, 'did you mean "reason"?'],
])('top-level refusal %#', (top, message) => {
  expect(problemsOf(() => compile([step('a')], top))).toEqual([expect.stringContaining(message)]);
});

test("a constant may have the name of a notification's variable", () => {
  expect(problemsOf(() => compile([reads('a', 'reason')], { vars: { reason: 'drill', status: 1 } }))).toEqual([]);
});

test('a definition that holds itself is refused', () => {
  const vars = {};
  vars.self = vars;
  expect(problemsOf(() => compile([step('a')], { vars }))).toEqual(['it is nested more than 64 levels deep']);
});
