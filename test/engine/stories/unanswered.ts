import { describe, expect, test } from '@jest/globals';
import { action, agent, APPROVED, failure, human, play, sure, tool, World } from '../world.js';

const look = agent('look', { on_error: 'continue' });
const fix = action('fix');
const escalateIf = (when) => ({ end: { status: 'escalated', when } });
const playWith = (steps, answer) =>
  play([look, ...steps], { answers: { look: answer, fix: 'done' }, decide: { ask: APPROVED } });
const sent = (run) => run.called.filter((step) => step.endsWith('fix'));

describe('a field that an agent did not give', () => {
  describe.each([
    ['a when', [{ ...fix, when: 'not steps.look.risky' }]],
    ['a comparison', [{ ...fix, when: "steps.look.risky != 'very'" }]],
    ['a get', [{ ...fix, when: "not steps.look.get('risky')" }]],
    ['a step that is named by a value', [{ ...fix, when: "not steps['lo' ~ 'ok'].risky" }]],
    ['previous_output', [{ ...fix, when: 'not previous_output.risky' }]],
    ['previous_output past an end', [escalateIf('false'), { ...fix, when: 'not previous_output.risky' }]],
    ['the when of a group', [{ parallel: { name: 'g', when: 'not steps.look.risky', steps: [fix] } }]],
    ['an else', [{ if: { condition: 'steps.look.risky', then: [tool('read')], else: [fix] } }]],
    ['a default', [{ route: { on: 'steps.look.risky', cases: { very: [tool('read')] }, default: [fix] } }]],
    ['an end', [escalateIf('steps.look.risky'), fix]],
    ['an if around an end', [{ if: { condition: 'steps.look.risky', then: [{ end: { status: 'stopped' } }] } }, fix]],
    ['an until', [{ repeat: { until: 'not steps.look.risky', steps: [tool('read')] } }, fix]],
  ])('in %s', (_, steps) => {
    test.each([
      ['left it out', sure(0.9)],
      ['gave null', sure(0.9, { risky: null })],
      ['failed', failure()],
    ])('sends nothing unapproved if the agent %s', async (_, answer) => {
      const run = await playWith(steps, answer);
      expect(sent(run)).toEqual([]);
      expect(run.ended_by).toMatchObject({
        action: 'escalate',
        reason: expect.stringMatching(/^"look" gave no "risky" .* so "fix" was not sent$/),
      });
    });

    test('acts once the agent gives it', async () => {
      expect(sent(await playWith(steps, sure(0.9, { risky: false })))).toEqual(['fix']);
    });
  });

  test('is missed in an item of its list too', async () => {
    const steps = [{ loop: { name: 'each', over: 'steps.look.pods', steps: [{ ...fix, when: 'not item.risky' }] } }];
    const pods = [{ name: 'a', risky: false }, { name: 'b' }];
    const run = await playWith(steps, sure(0.9, { pods }));
    expect([run.status, sent(run)]).toEqual(['escalated', ['each/0/fix']]);
  });

  const each = (over, keys = {}) => ({ loop: { name: 'each', over, steps: [{ ...fix, ...keys }] } });
  const fixIf = (when) => ({ ...fix, when });
  const pods = [{ name: 'a', risky: false, safe: true }, { name: 'b' }];

  test.each([
    [fixIf("not steps.look.pods | selectattr('risky') | list"), { pods }],
    [fixIf("not steps.look.pods | selectattr('risky') | list"), { pods: ['a'] }],
    [fixIf("steps.look.pods | rejectattr('risky', 'eq', true) | list"), { pods: [{ risky: null }] }],
    [fixIf("true not in steps.look.pods | map(attribute='risky')"), { pods }],
    [fixIf("steps.look.pods | map(attribute='safe') | list | select | list"), { pods: [{ safe: 'n/a' }, { safe: 0 }] }],
    [fixIf('not steps.look.risk.high'), { risk: 'low' }],
    [fixIf('not steps.look.risky | default(true)'), { risky: null }],
    [fixIf("steps.look.risky != true and summary | regex_search('x') is none"), { risky: null }],
    [fixIf('not steps.look.a | default(false) and not steps.look.b'), {}],
    [fixIf('steps.look.safe | default(false)'), { safe: 'unknown' }],
    [fixIf("steps.look.get('safe', false) | lower"), { safe: 'Maybe' }],
    [escalateIf('not steps.look.safe'), { safe: 'unknown' }],
    [human('ask', { when: 'steps.look.risky' }), { risky: null }],
    [human('ask', { when: 'not steps.look.safe' }), { safe: 'unknown' }],
    [each("steps.look.pods | rejectattr('risky') | list"), { pods }],
    [each("steps.look.pods | selectattr('safe') | list"), { pods: [{ safe: 'maybe' }, { safe: false }] }],
    [each('[{% for pod in steps.look.pods if not pod.risky %}1,{% endfor %}]'), { pods }],
    [each('steps.look.flags', { when: 'item' }), { flags: ['unknown'] }],
    [
      { loop: { over: 'steps.look.apps', as: 'app', steps: [each('app.pods', { when: 'not item.risky' })] } },
      { apps: [{ pods: [{}] }] },
    ],
  ])('sends nothing unapproved after %j of %j', async (entry, fields) => {
    const run = await playWith(entry.name === 'fix' || entry.loop ? [entry] : [entry, fix], sure(0.9, fields));
    expect([sent(run), run.ended_by?.reason]).toEqual([[], expect.stringMatching(/^"look" gave no .* was not sent$/)]);
  });

  test.each(['unknown', ' N/A', 'maybe.', 'Not sure', 'none', '?', 'No, it holds data', 'unclear - no logs'])(
    'is also one that says %j where yes or no is due',
    async (safe) => {
      const run = await playWith([fixIf('steps.look.safe')], sure(0.9, { safe }));
      expect([sent(run), run.ended_by?.reason]).toEqual([[], expect.stringContaining('no clear yes or no as "safe"')]);
    },
  );

  test.each([
    ['left it out', sure(0.9)],
    ['failed', failure()],
  ])("is missed in a group's branches if one %s", async (_, answer) => {
    const group = { parallel: { name: 'g', on_failure: 'partial_ok', steps: [agent('a'), agent('b')] } };
    const run = await play([group, fixIf("not steps.g.branches | selectattr('output.risky') | list")], {
      answers: { a: sure(0.9, { risky: false }), b: answer },
    });
    expect([sent(run), run.ended_by?.reason]).toEqual([[], expect.stringMatching(/^"g" gave no "risky"/)]);
  });

  test("is missed in an item's step that is read from outside", async () => {
    const steps = [{ loop: { name: 'each', over: [1], steps: [agent('a')] } }, fixIf("not steps['each/0/a'].risky")];
    expect((await play(steps)).ended_by?.reason).toMatch(/gave no "risky"/);
  });

  test.each([
    [fixIf("steps.look.cause == 'unknown'"), { cause: 'unknown' }],
    [fixIf('steps.look.cause | length > 0'), { cause: 'unknown' }],
    [{ route: { on: 'steps.look.cause', cases: { unknown: [fix] } } }, { cause: 'unknown' }],
    [fixIf('not steps.look.risky | default(false)'), { risky: null }],
    [fixIf("steps.look.mode | default('soft', true) == 'soft'"), { mode: null }],
    [fixIf("not steps.look.get('risky', false)"), {}],
    [fixIf("not steps.look.get('risky', false)"), { risky: null }],
    [fixIf("steps.look.owner is none and summary | regex_search('x') is none"), { owner: null }],
    [fixIf("steps.look.get('owner') == none"), {}],
    [fixIf("steps.look.safe and labels.tier != 'db'"), { safe: true }],
    [fixIf("true not in steps.look.pods | map(attribute='risky', default=false)"), { pods }],
    [fixIf("not steps.look.pods | selectattr('risky', 'defined') | selectattr('risky') | list"), { pods }],
    [each("steps.look.pods | selectattr('safe') | list"), { pods }],
    [
      each("alerts | selectattr('labels.service', 'in', steps.look.apps) | list", { when: 'not item.labels.tier' }),
      { apps: ['api'] },
    ],
  ])('is no obstacle to %j of %j', async (entry, fields) => {
    const run = await playWith([entry], sure(0.9, fields));
    expect([run.ended_by, sent(run).length]).toEqual([null, 1]);
  });

  test("is missed in an API's output that stands in for that of a failed agent", async () => {
    const run = await play([tool('read'), look, fixIf('not previous_output.risky')], { answers: { look: failure() } });
    expect(sent(run)).toEqual([]);
  });

  test('is no obstacle if its branch was skipped', async () => {
    const group = { parallel: { name: 'g', steps: [agent('a'), agent('b', { when: 'false' })] } };
    const steps = [group, fixIf("not steps.g.branches | selectattr('output.risky') | list")];
    expect(sent(await play(steps, { answers: { a: sure(0.9, { risky: false }) } }))).toEqual(['fix']);
  });

  test('is told before anybody is asked to confirm', async () => {
    const asked = [];
    const world = new World([look, fixIf('not steps.look.risky')]);
    const { status } = await world.run({ confirm: async ({ step }) => (asked.push(step), null) });
    expect([status, asked]).toEqual(['escalated', []]);
  });

  test.each([
    ['a default allows for it', [{ ...fix, when: 'not steps.look.risky | default(false)' }]],
    ['a test allows for it', [escalateIf('steps.look.risky is defined and steps.look.risky'), fix]],
    ['it is never read', [{ ...fix, when: "labels.service == 'api' or not steps.look.risky" }]],
    ['it only skips another action', [action('other', { when: 'steps.look.risky' }), fix]],
    ['it only chooses what to read', [tool('read', { when: 'not steps.look.risky' }), fix]],
    ['somebody approves', [escalateIf('steps.look.risky'), human('ask'), fix]],
    ['its step was skipped', [agent('more', { when: 'false' }), { ...fix, when: 'not steps.more.risky' }]],
    ["it is an API's, which may leave out a false", [tool('read'), { ...fix, when: 'not steps.read.paused' }]],
    [
      "it is an API's, in a group with an agent",
      [tool('read'), { if: { condition: 'true', then: [{ ...fix, when: 'not previous_output.paused' }, agent('b')] } }],
    ],
    ['it is a label', [{ ...fix, when: "labels.tier != 'db'" }]],
  ])('is no obstacle if %s', async (_, steps) => {
    expect(sent(await playWith(steps, sure(0.9)))).toEqual(['fix']);
  });

  test('does not hold back an undo', async () => {
    const steps = [action('drain'), escalateIf('steps.look.risky'), { ...fix, undoes: 'drain' }];
    expect(sent(await playWith(steps, sure(0.9)))).toEqual(['fix']);
  });

  test.each([
    ['a field', 'not steps.look.risky', [sure(0.9)]],
    ['a restated confidence', 'true', ['It is DNS.', sure(0.9)]],
  ])('does not deny, on resuming, what the run has already sent on %s', async (_, when, answers) => {
    // An undo is never held back, so it leaves the journal of a version that had no such check.
    const steps = (keys) => [action('drain'), look, { ...fix, when, ...keys }, human('ask')];
    const before = new World(steps({ undoes: 'drain' }), { answers: { look: answers } });
    await before.park();
    const resumed = new World(steps({}), { decide: { ask: APPROVED } });
    resumed.rows = before.rows;
    const { status, steps: records } = await resumed.run();
    expect([status, records[2].side_effect_outcome, resumed.called]).toEqual(['completed', 'done', []]);
  });
});

const post = (text, keys = {}) => ({ ...fix, executor_config: { text }, ...keys });
const eachOf = (over) => ({ loop: { name: 'each', over, steps: [post('{{ item }}')] } });
const WIPE_IF_SAFE = "{{ 'wipe' if steps.look.safe else 'restart' }}";

describe("a guess in an action's own request", () => {
  test.each([
    [post(WIPE_IF_SAFE), { safe: 'unknown' }],
    [post('{% if not steps.look.risky %}wipe{% endif %}'), { risky: null }],
    [post('{{ steps.look.service or labels.service }}'), { service: 'N/A' }],
    [post("{{ steps.look.pods | rejectattr('risky') | list }}"), { pods: [{ risky: null }] }],
    [post(null, { executor_config: { a: '{{ 1 if steps.look.x }}', b: 'It is {{ steps.look.x }}' } }), { x: 'maybe' }],
    [post(`${WIPE_IF_SAFE}, as it is {{ steps.look.safe }}`), { safe: 'maybe' }],
    [post('x', { target: WIPE_IF_SAFE }), { safe: null }],
    [agent('fix', { side_effect: true, prompt_template: WIPE_IF_SAFE }), {}],
    [eachOf([WIPE_IF_SAFE]), { safe: 'maybe' }],
    [eachOf([WIPE_IF_SAFE]), {}],
  ])('holds back %j of %j', async (entry, fields) => {
    const run = await playWith([entry], sure(0.9, fields));
    expect([sent(run), run.ended_by?.reason]).toEqual([[], expect.stringMatching(/^"look" gave no .* was not sent$/)]);
  });

  test.each([
    [[post(WIPE_IF_SAFE)], { safe: 'No' }],
    [[human('ask'), post(WIPE_IF_SAFE)], { safe: 'unknown' }],
    [[post('The cause is {{ steps.look.cause }}')], { cause: 'unknown' }],
    [[post('Down. {% if steps.look.cause %}Cause: {{ steps.look.cause }}{% endif %}')], { cause: 'Unknown' }],
    [[post("The cause is {{ steps.look.cause or 'not known' }}")], { cause: 'unclear - no logs' }],
    [[post('{{ steps.look.service or labels.service }}')], { service: null }],
    [[post('{% if steps.look.note | default(false) %}{{ steps.look.note }}{% endif %}')], { note: null }],
    [[eachOf("steps.look.pods | selectattr('safe', 'true') | list")], { pods: [{ safe: true }, { safe: 'n/a' }] }],
    [
      [{ loop: { over: ['{{ steps.look.a }}', '{{ steps.look.b }}'], steps: [post('{{ item }}', { when: 'item' })] } }],
      { a: 'x' },
    ],
  ])('is not found in %j of %j', async (steps, fields) => {
    const run = await playWith(steps, sure(0.9, fields));
    expect([run.ended_by, sent(run).length]).toEqual([null, 1]);
  });

  test('is told in shadow mode, which must not claim that it would have acted', async () => {
    const run = await play([look, { ...fix, when: 'not steps.look.risky' }], { mode: 'shadow' });
    expect([run.status, run.ended_by?.reason]).toEqual([
      'stopped',
      'shadow mode: it would have escalated, since "look" gave no "risky" for "fix" to go by, and nobody has approved',
    ]);
  });
});

describe('text where an agent was to give another type', () => {
  test.each([
    [post('{{ steps.look.x | int }}'), 'three', 'number'],
    [post("{{ steps.look.x | replace('%', '') | float }}"), 'about 9%', 'number'],
    [escalateIf('steps.look.x | int > 5'), '12 pods', 'number'],
    [{ ...fix, when: 'steps.look.x != 0' }, 'unknown', 'number'],
    [escalateIf('steps.look.x == true'), 'Yes, it holds data', 'clear yes or no'],
    [escalateIf('steps.look.x is true'), 'unknown', 'clear yes or no'],
    [{ route: { on: 'steps.look.x', cases: { true: [tool('read')] }, default: [fix] } }, 'Yes', 'clear yes or no'],
    [eachOf('steps.look.x | unique | list'), 'cart', 'list'],
    [post('{{ steps.look.x | join(labels.service) }}'), 'a, b', 'list'],
    [post('{{ steps.look.x[0] }}'), '["cart"]', 'list'],
  ])('sends nothing unapproved after %j of %j', async (entry, x, due) => {
    const run = await playWith(entry.end ? [entry, fix] : [entry], sure(0.9, { x }));
    expect([sent(run), run.ended_by?.reason]).toEqual([[], expect.stringContaining(`"look" gave no ${due} as "x"`)]);
  });

  test.each([
    [post('{{ steps.look.x | int }}'), '3'],
    [post('{{ steps.look.x | int(0) }}'), 'three'],
    [post('{{ steps.look.x }} {{ labels.service | int }} {{ labels.service[0] }}'), 'three'],
    [post("{{ steps.look.x[:3] }} {{ steps.look.x.split(',') | first }}"), 'a, b'],
    [{ ...fix, when: 'steps.look.x == true' }, 'Yes'],
    [{ ...fix, when: "steps.look.x in [true, 'always']" }, 'always'],
    [{ route: { on: 'steps.look.x', cases: { oom: [tool('read')] }, default: [fix] } }, 'unknown'],
  ])('is no obstacle to %j of %j', async (entry, x) => {
    const run = await playWith([entry], sure(0.9, { x }));
    expect([run.ended_by, sent(run).length]).toEqual([null, 1]);
  });

  test.each([
    ['{% for pod in steps.look.pods if pod.safe %}{{ pod.name }}{% endfor %}', 'b'],
    ['{% set pod = steps.look.pods[0] %}{% set safe = pod.safe %}{{ 1 if safe else 2 }}', '2'],
    ['{% with pods = steps.look.pods %}{{ pods | selectattr("safe") | join(attribute="name") }}{% endwith %}', 'b'],
    ['{% set tags = steps.look.pods[0].labels %}{{ 1 if tags.shard else 2 }}', '1'],
    ['{% for pod in steps.look.pods if pod.labels.shard %}{{ pod.name }}{% endfor %}', 'a'],
    ["{% for x in steps.look.pods %}{% endfor %}{% for x in ['no'] if x %}{{ x }}{% endfor %}", 'no'],
  ])('is read as what it spells under another name too: %s', async (prompt_template, prompt) => {
    const pods = [
      { name: 'a', safe: 'No', labels: { shard: '0' } },
      { name: 'b', safe: 'yes' },
    ];
    const run = await playWith([agent('next', { prompt_template })], sure(0.9, { pods }));
    expect(run.steps[1].prompt).toBe(prompt);
  });
});

describe('text that is no clear yes', () => {
  test.each([
    [{ ...fix, when: 'steps.look.x' }, 'It depends'],
    [{ ...fix, when: 'steps.look.x is defined and steps.look.x | lower' }, 'Nein'],
    [{ ...fix, when: "previous_output.get('x')" }, 'unsafe'],
    [{ end: { status: 'stopped', when: 'not steps.look.x' } }, 'Only if it holds no data'],
    [post("{{ 'x' if steps.look.x else labels.x.y | default('z') }}"), 'It depends'],
    [eachOf("steps.look.x | selectattr('safe') | list"), [{ safe: 'It depends' }]],
    [post("{{ steps.look.x | selectattr('safe') | list }}"), [{ safe: 'It depends' }]],
  ])('permits nothing unapproved in %j of %j', async (entry, x) => {
    const run = await playWith(entry.end ? [entry, fix] : [entry], sure(0.9, { x }));
    expect([sent(run), run.ended_by?.reason]).toEqual([[], expect.stringContaining('gave no clear yes or no as')]);
  });

  test.each([
    [[post('{{ steps.look.x }}', { when: 'steps.look.x' })], 'unknown-sender'],
    [[{ ...fix, when: 'steps.look.x' }, agent('b', { prompt_template: "{{ steps.look.get('x') }}" })], 'No space left'],
    [[{ ...fix, when: 'steps.look.x | length > 0' }], 'It depends'],
    [[{ ...fix, when: 'steps.look.summary' }], null],
    [[post('{% for pod in steps.look.x if pod.note %}{{ pod.note }}{% endfor %}')], [{ note: 'It is old' }]],
    [[eachOf("steps.look.x | rejectattr('risky') | list")], [{ risky: 'It depends' }, { risky: false }]],
  ])('is no obstacle to %j of %j', async (steps, x) => {
    const run = await playWith(steps, sure(0.9, { x }));
    expect([run.ended_by, sent(run).length]).toEqual([null, 1]);
  });

  test.each([
    ['safe', 'unsafe'],
    ['safe_to_restart', 'No because it holds data'],
    ['canRestart', { value: false, reason: 'It holds data' }],
    ['is_harmless', ''],
  ])('is a guess in a field named %s that says %j, even if it is printed', async (name, value) => {
    const field = `steps.look.${name}`;
    const tell = agent('tell', { prompt_template: `It said {{ ${field} }}` });
    const when = value === '' ? `not ${field}` : field;
    for (const entry of [{ ...fix, when }, { end: { status: 'stopped', when } }]) {
      const run = await playWith([tell, entry], sure(0.9, { [name]: value }));
      expect([run.status, sent(run)]).toEqual(['escalated', []]);
      expect(run.ended_by.reason).toContain(`gave no clear yes or no as "${name}"`);
    }
  });

  test.each([
    ['safe_version', 'v41'],
    ['issue', { id: 7 }],
    ['needs_restart', ['cart']],
  ])('is not found in a printed field named %s that says %j', async (name, value) => {
    const steps = [post(`{{ steps.look.${name} | tojson }}`, { when: `steps.look.${name}` })];
    expect(sent(await playWith(steps, sure(0.9, { [name]: value })))).toEqual(['fix']);
  });

  test('leaves alone a run that only reports', async () => {
    const run = await playWith([escalateIf('not steps.look.cause')], sure(0.9, { cause: 'A full disk' }));
    expect(run.status).toBe('completed');
  });

  test.each(["previous_output.get('x')", "steps['lo' ~ 'ok'].x"])('is false in %s if it says off', async (when) => {
    const run = await playWith([{ ...fix, when }], sure(0.9, { x: 'off' }));
    expect([run.status, sent(run)]).toEqual(['completed', []]);
  });
});

describe('a field of an answer whose tools all failed', () => {
  const refused = [{ name: 'k8s/logs', input: {}, result: 'connection refused', is_error: true }];
  const having = (toolCalls, answer) => (_call, world) => ((world.options.work = { toolCalls }), answer);
  const clues = { parallel: { name: 'clues', join: 'any_must_pass', steps: [agent('blind'), agent('seeing')] } };
  const fields = { safe: true, risky: false, pods: ['cart-0'] };
  const afterClues = (...steps) =>
    play([clues, ...steps], {
      answers: {
        blind: having(refused, sure(0.9, fields)),
        seeing: (call, world) => world.sleep(1).then(() => having([], sure(0.9, fields))),
        fix: 'done',
      },
      decide: { ask: APPROVED },
    });
  const eachOf = (over) => ({ fan_out: { name: 'each', over, steps: [fix] } });

  test.each([
    ['a when', [{ ...fix, when: 'steps.blind.safe' }]],
    ['an end', [escalateIf('steps.blind.risky'), fix]],
    ['a list', [eachOf('steps.blind.pods')]],
    ["its group's branches", [eachOf("steps.clues.branches | selectattr('output.safe') | list")]],
    ['a request', [post('https://ops.example/restart/{{ steps.blind.pods[0] }}')]],
  ])('sends nothing unapproved through %s', async (_, steps) => {
    const run = await afterClues(...steps);
    expect([sent(run), run.ended_by?.reason]).toEqual([[], expect.stringMatching(/gave no checked finding as "/)]);
  });

  test('does not keep a run from calling people', async () => {
    expect((await afterClues(escalateIf('steps.blind.risky'))).status).toBe('escalated');
  });

  test.each([
    ["the other branch's field", [{ ...fix, when: 'steps.seeing.safe' }]],
    ['its summary', [post('{{ steps.blind.summary }}')]],
    [
      'branches that are sure',
      [eachOf("steps.clues.branches | selectattr('output.confidence') | map(attribute='output.safe') | list")],
    ],
    ['an approval', [human('ask', { when: 'steps.blind.safe' }), fix]],
  ])('does not hold back what rests on %s', async (_, steps) => {
    expect(sent(await afterClues(...steps))).toHaveLength(1);
  });
});

describe('a guardrail that is met on a guess', () => {
  const guarded = (expect, x, ...steps) =>
    play([agent('look', { guardrail: { expect } }), ...steps], { answers: { look: sure(0.9, { x }), fix: 'done' } });

  test.each([
    ['output.x', 'unknown'],
    ['not output.x', null],
  ])('permits nothing unapproved, and leaves a report alone: %s of %j', async (condition, x) => {
    const run = await guarded(condition, x, fix);
    expect([sent(run), run.ended_by?.reason]).toEqual([[], expect.stringMatching(/^"look" gave no .*"x"/)]);
    expect((await guarded(condition, x)).status).toBe('completed');
  });

  test.each([
    ['output.x and not labels.tier', 'yes', fix],
    ['output.x is true or output.x is false', 'No', fix],
    ['output.x', 'The disk is full', fix],
  ])('is not found in %s of %j', async (condition, x, step) => {
    expect(sent(await guarded(condition, x, step))).toEqual(['fix']);
  });
});

describe('a placeholder in a request', () => {
  test.each([
    [post('https://ops.example/restart/{{ steps.look.x | urlencode }}'), 'unknown'],
    [post('{{ steps.look.x | lower }}\n'), 'N/A'],
    [post('Deployment/{{ steps.look.x }}'), 'Not found.'],
    [post("{{ steps.look.x | default('all') | tojson }}"), 'none'],
    [post('{{ steps.look.x | tojson }}'), ['cart', 'unknown']],
    [post('{{ steps.look.x | first }}'), ['unknown']],
    [eachOf('steps.look.x'), ['unknown']],
  ])('holds back %j of %j', async (entry, x) => {
    const run = await playWith([entry], sure(0.9, { x }));
    expect([sent(run), run.ended_by?.reason]).toEqual([[], expect.stringContaining('"look" gave no usable value as')]);
  });

  test.each([
    [[post("{{ steps.look.x | default('unknown') }}")], { x: 'Unknown' }],
    [[post("{{ steps.look.x | default('not given') }}")], { x: 'N/A' }],
    [[post('{{ steps.look.x }}')], { x: 'no' }],
    [[post('{{ steps.look.x }}')], { x: 'Unknown. The logs are gone.' }],
    [[post('{{ steps.look.next_step_context }}')], { next_step_context: 'n/a' }],
    [[post("{{ labels.service if steps.look.x == 'unknown' else steps.look.x }}")], { x: 'unknown' }],
    [[human('ask'), post('{{ steps.look.x }}')], { x: 'unknown' }],
  ])('is not found in %j of %j', async (steps, fields) => {
    const run = await playWith(steps, sure(0.9, fields));
    expect([run.ended_by, sent(run).length]).toEqual([null, 1]);
  });
});

describe('an answer that misses a comparison only by its spelling', () => {
  const routed = (word) => ({ route: { on: 'steps.look.x', cases: { [word]: [escalateIf('true')] }, default: [] } });

  test.each([
    [escalateIf("steps.look.x == 'high'"), 'High'],
    [escalateIf("steps.look.x == 'yes'"), true],
    [escalateIf("'0' == steps.look.x"), 0],
    [escalateIf("steps.look.x in ['high', 'critical']"), 'HIGH '],
    [escalateIf("steps.look.x == 'high'"), 'High - it holds data'],
    [escalateIf("steps.look.x | lower == 'high'"), 'High.'],
    [escalateIf("steps.look.x == 'high'"), { level: 'high', why: 'It holds data' }],
    [escalateIf("'db' in steps.look.x"), ['cart', 'DB']],
    [routed('high'), ['high']],
    [routed('yes'), true],
    [routed('high'), 'High'],
  ])('neither acts nor ends in silence after %j of %j', async (entry, x) => {
    for (const steps of [[entry], [entry, fix]]) {
      const run = await playWith(steps, sure(0.9, { x }));
      expect([run.status, sent(run)]).toEqual(['escalated', []]);
      expect(run.ended_by.reason).toContain('"look" gave no exact match as "x"');
    }
  });

  test.each([
    ["steps.look.x | lower == 'low'", 'Low'],
    ["steps.look.x in ['low', 'Low']", 'Low'],
    ["steps.look.x != 'high'", 'Low'],
    ["steps.look.x != 'all'", 3],
    ["steps.look.x != 'db'", 'db-proxy'],
    ["steps.look.x != 'v1'", 'v1.2'],
    ["'db' not in steps.look.x", ['cart']],
    ['steps.look.x != none', { owner: null }],
    ["steps.look.x and labels.service != 'API'", true],
  ])('is not found in %s of %j', async (when, x) => {
    expect(sent(await playWith([{ ...fix, when }], sure(0.9, { x })))).toEqual(['fix']);
  });
});

describe('a run that would end on a guess with nobody called', () => {
  const stopIf = (when) => ({ end: { status: 'stopped', when } });

  test.each([
    [[escalateIf('steps.look.urgent')], {}],
    [[{ repeat: { until: 'steps.look.urgent', steps: [tool('read')] } }], { urgent: 'unknown' }],
    [[escalateIf('steps.look.urgent == true'), stopIf('true')], { urgent: 'Yes, very' }],
    [[stopIf('not steps.look.urgent'), human('ask')], { urgent: null }],
    [[{ if: { condition: 'steps.look.urgent', then: [escalateIf('true')] } }], {}],
    [[escalateIf("steps.look.pods | selectattr('urgent') | list")], { pods: [{ urgent: false }, {}] }],
  ])('escalates after %j of %j', async (steps, fields) => {
    const run = await playWith(steps, sure(0.9, fields));
    expect([run.status, run.ended_by?.reason]).toEqual([
      'escalated',
      expect.stringMatching(/^"look" gave no .*"urgent" for "\S+" to go by, so a person must judge$/),
    ]);
  });

  test.each([
    [[escalateIf('steps.look.urgent')], { urgent: 'No' }],
    [[escalateIf('steps.look.urgent | default(false)')], {}],
    [[stopIf('steps.look.noise')], {}],
    [[escalateIf('steps.look.urgent'), human('ask')], {}],
    [
      [
        { loop: { name: 'each', over: [1], steps: [agent('a'), tool('read')] } },
        escalateIf("steps.each.branches | selectattr('output.urgent') | list"),
      ],
      {},
    ],
  ])('completes after %j of %j', async (steps, fields) => {
    expect((await playWith(steps, sure(0.9, fields))).status).toBe('completed');
  });
});
