import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { runPipeline } from '../../src/index.js';
import { loadPipelines } from '../../src/pipeline/load.js';
import { showDraft } from '../../src/pipeline/request/draft.js';
import { packVersion } from '../../src/pipeline/shared/version.js';
import { listSideEffects } from '../../src/pipeline/side-effects.js';
import { printsName } from '../../src/pipeline/template/typed-operands.js';
import { scratch } from '../support/scratch.js';
import { byName, http, human, post, problemsOf, step } from './rig.js';

const folders = [];
afterEach(() => folders.splice(0).forEach(({ remove }) => remove()));

const yaml = (file) =>
  typeof file === 'string' ? file : stringify(file, { lineWidth: 0, aliasDuplicateObjects: false });
function folderOf(shared) {
  folders.push(
    scratch(Object.fromEntries(Object.entries(shared).map(([name, file]) => [`steps/${name}.yaml`, yaml(file)]))),
  );
  return join(folders.at(-1).dir, 'steps');
}
const names = { executors: ['run'], agents: ['triage', 'dba'] };
const loadFrom = (stepsDir, pipeline) =>
  loadPipelines([{ path: 'p.yaml', text: yaml(pipeline) }], { ...names, stepsDir })[0];
const load = (shared, steps, top = {}) =>
  loadFrom(folderOf(shared), typeof steps === 'string' ? steps : { ...top, steps });
const problems = (...args) =>
  problemsOf(() => load(...args)).map((line) => line.replaceAll(`${folders.at(-1).dir}/`, ''));
const say = (name, prompt_template, keys) => step(name, { prompt_template, ...keys });
const use = (file, values, keys) => ({ use: file, with: values, ...keys });

/** Each step answers with its own prompt. */
async function run(shared, steps, { top, ...options } = {}) {
  const result = await runPipeline(
    { ...top, steps },
    {
      steps_dir: folderOf(shared),
      alert: { labels: { service: 'cart', odd: '{{ 7 * 7 }} ${HOME}' } },
      executors: { run: async ({ prompt }) => ({ confidence: 0.8, summary: prompt }) },
      ...options,
    },
  );
  const said = result.steps.filter(({ kind, output }) => kind === 'step' && output);
  return { ...result, said: Object.fromEntries(said.map(({ step: path, output }) => [path, output.summary])) };
}

test('parameters set typed keys, and the checks at load see their values', () => {
  const fix = {
    params: { who: null, team: 'dba', gate: 0.5, count: 1, verb: 'GET', base: 'https://ops', eager: false },
    steps: [
      {
        name: 'look',
        executor: 'agent',
        executor_config: { agent: '{{ team | lower }}' },
        prompt_template: 'Look.',
        confidence_threshold: '{{ gate }}',
        ignore_proceed: '{{ eager }}',
        timeout_seconds: '{{ count * 60 }}',
      },
      human('ask', { executor_config: { approvers: '{{ who }}', min_approvals: '{{ count }}' } }),
      http('send', { method: '{{ verb }}', url: '{{ base }}/restart', json: { replicas: '{{ count }}' } }),
    ],
  };
  const given = { who: '{{ owners }}', team: 'Triage', gate: '0.9', count: 2, verb: 'POST', eager: 'yes' };
  const pipeline = load({ fix }, [use('fix', given)], { vars: { owners: ['U1', 'U2'] } });
  const entries = byName(pipeline);
  expect(entries['fix.look']).toMatchObject({
    gate: { confidence_threshold: 0.9 },
    ignore_proceed: true,
    timeout_seconds: 120,
  });
  expect(entries['fix.ask'].config.render({}).value).toMatchObject({ approvers: ['U1', 'U2'], min_approvals: 2 });
  expect(entries['fix.send'].config.render({}).value).toMatchObject({
    url: 'https://ops/restart',
    json: { replicas: 2 },
  });
  expect(listSideEffects(pipeline)).toMatchObject([
    { path: 'fix.send', approvals: [{ name: 'fix.ask' }], isConditional: false },
  ]);
  expect(listSideEffects(load({ fix }, [use('fix', { who: 'U1' })]))).toEqual([]);

  for (const [values, problem] of [
    [{ team: 'nobody' }, 'has no "nobody"'],
    [{ gate: 75 }, 'must be at most 1'],
    [{ gate: '{{ labels.gate }}' }, 'must be known at load, so it cannot read labels.gate'],
    [{ who: ['{{ labels.owner }}'] }, 'must not come from alert or agent data'],
    [{ who: "{{ 'operator:{' ~ '{ labels.owner }}' }}" }, 'must not give text with a {{ }}'],
    [{ base: '{{ labels.url }}' }, 'neither may come from alert or agent data'],
    [{ base: 'https://{{ labels.host }}' }, 'neither may come from alert or agent data'],
    [{ eager: 'maybe' }, 'must be true or false'],
  ]) {
    expect(problems({ fix }, [use('fix', { who: 'U1', ...values })])).toEqual([expect.stringContaining(problem)]);
  }
});

test('a field that is passed to a use counts as printed only if the use prints it', () => {
  const fix = { params: { go: null, pod: null }, steps: [step('send', { when: 'go', prompt_template: '{{ pod }}' })] };
  const given = { go: '{{ steps.look.safe }}', pod: '{{ steps.look.name }}' };
  const { templates } = load({ fix }, [step('look'), use('fix', given)]);
  expect(['safe', 'name'].filter((field) => templates.some((source) => printsName(source, field)))).toEqual(['name']);
});

test("a switch takes a label's 0 for false", async () => {
  const fix = { params: { go: true }, steps: [step('send', { when: 'go' })] };
  const options = {
    alert: { labels: { go: '0' } },
    executors: { run: async () => ({}) },
    steps_dir: folderOf({ fix }),
  };
  const { step_statuses } = await runPipeline({ steps: [use('fix', { go: '{{ labels.go }}' })] }, options);
  expect(step_statuses['fix.send']).toBe('skipped');
});

test('a use that can be skipped does not guard what follows it', () => {
  const ask = { steps: [human('ask')] };
  const guards = (keys) => listSideEffects(load({ ask }, [use('ask', {}, keys), post('send')]))[0];
  expect([guards({}).isConditional, guards({ when: 'labels.prod' }).isConditional]).toEqual([false, true]);
  const repeat = { repeat: { until: 'true', steps: [use('act')] } };
  expect(problems({ act: { steps: [post('send')] } }, [repeat])).toEqual([
    expect.stringContaining('is a side effect in a repeat'),
  ]);
});

test("no text becomes code, or leaves a URL's or a body's quoting, through two files", () => {
  const request = {
    method: 'POST',
    url: '${OPS}/{{ x }}/go',
    json: { text: '{{ x }}', both: '{{ x }}{{ x }}', whole: '{{ x | tojson }}' },
  };
  const dir = folderOf({
    outer: { params: { y: null }, steps: [use('inner', { x: '{{ y }}' })] },
    inner: { params: { x: null }, steps: [http('send', request, { prompt_template: '<{{ x }}>' })] },
  });
  const pieces = [
    '{{',
    '}}',
    '{%',
    '%}',
    '{#',
    '${HOME}',
    '$',
    '{',
    '}',
    '"',
    "'",
    '\\',
    '/',
    '?',
    '\n',
    ' ',
    'labels',
    'é',
  ];
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((parts) => `a${parts.join('')}`);
  const isSafe = (text, isKnown) => {
    const values = { y: isKnown ? '{{ known }}' : '{{ labels.odd }}' };
    const vars = { known: text.replaceAll('labels', 'x') };
    const send = byName(loadFrom(dir, JSON.stringify({ vars, steps: [use('outer', values)] })))['outer.inner.send'];
    const variables = { labels: { odd: vars.known } };
    const draft = send.config.render(variables);
    expect(send.prompt.render(variables)).toBe(`<${vars.known}>`);
    expect(showDraft(draft)).toMatchObject({
      url: `\${OPS}/${encodeURIComponent(vars.known)}/go`,
      json: { text: vars.known, both: vars.known.repeat(2), whole: vars.known },
    });
    expect(JSON.stringify(draft.value.json).replaceAll('$$', '')).not.toContain('$');
  };
  fc.assert(fc.property(texts, fc.boolean(), isSafe), { seed: 18, numRuns: 120 });
});

test("a value may hold the author's own ${VAR}s and path", () => {
  const call = { params: { at: null }, steps: [http('get', { url: '{{ at }}/health' })] };
  const pipeline = load({ call }, [use('call', { at: '${OPS_URL}/v1/{{ labels.service }}' })]);
  expect(pipeline.variables).toEqual([{ name: 'OPS_URL', hasDefault: false }]);
  const draft = byName(pipeline)['call.get'].config.render({ labels: { service: 'a/b' } });
  expect(showDraft(draft).url).toBe('${OPS_URL}/v1/a%2Fb/health');
});

test('two uses keep their steps apart, and the caller reads both', async () => {
  const look = {
    params: { at: null },
    steps: [say('first', 'saw {{ at }}'), say('second', '{{ steps.first.summary }}!')],
  };
  const { said, status } = await run({ look, once: { steps: [say('only', '1')] } }, [
    say('first', 'mine'),
    use('look', { at: '{{ steps.first.summary }}' }),
    use('look', { at: '{{ labels.service | upper }} {{ labels.odd }}' }),
    use('once'),
    say(
      'all',
      "{{ steps.first.summary }}|{{ steps.look.summary }}|{{ steps['look.first'].summary }}|{{ step_statuses.look_2.first }}|{{ steps.only.summary }}",
    ),
  ]);
  expect([status, said]).toEqual([
    'completed',
    {
      first: 'mine',
      'look.first': 'saw mine',
      'look.second': 'saw mine!',
      'look-2.first': 'saw CART {{ 7 * 7 }} ${HOME}',
      'look-2.second': 'saw CART {{ 7 * 7 }} ${HOME}!',
      'once.only': '1',
      all: 'mine|saw mine!|saw mine|completed|1',
    },
  ]);
  expect(problems({ look }, [use('look', { at: 1 }), use('look', { at: 2 }), say('x', '{{ steps.second }}')])).toEqual([
    expect.stringContaining('as in steps.look.second or steps.look_2.second'),
  ]);
  expect(problems({ look }, [use('look', { at: 1 }), say('x', '{{ steps.look.frist.summary }}')])).toEqual([
    expect.stringContaining('did you mean "first"?'),
  ]);
});

test("a parameter means what it did at the use, whatever the shared file's own names are", async () => {
  const each = {
    params: { zone: null, before: '{{ previous_output.summary }}', team: 'shared' },
    steps: [
      say('one', '{% for item in [1, 2] %}{{ item }}{{ zone }}{% endfor %} {{ team }}'),
      { fan_out: { name: 'pods', over: ['p'], steps: [say('two', '{{ item }} {{ zone }} {{ before }}')] } },
      say('three', "{{ steps['pods/0/two'].summary }}"),
    ],
  };
  const zones = { loop: { name: 'zones', over: ['eu'], steps: [use('each', { zone: '{{ item }}' })] } };
  const { said } = await run({ each }, [say('start', 'began'), zones], {
    top: { vars: { team: 'mine', zone: 'none' } },
  });
  expect(said).toEqual({
    start: 'began',
    'zones/0/each.one': '1eu2eu shared',
    'zones/0/each.pods/0/each.two': 'p eu began',
    'zones/0/each.three': 'p eu began',
  });
  for (const [prompt, problem] of [
    ['{{ team }}', '"team" is the caller\'s; list it under `params`'],
    ['{{ steps.start.summary }}', 'unknown step "nosy.start"'],
    ['{{ steps | length }}', "write out the step's name"],
    ['{% if severity %}{% set p = 2 %}{% endif %}{{ p }}', '"p" cannot be set here'],
  ]) {
    const nosy = { params: { p: 1 }, steps: [say('peek', prompt)] };
    expect(problems({ nosy }, [step('start'), use('nosy')], { vars: { team: 'mine' } })).toEqual([
      expect.stringContaining(problem),
    ]);
  }
});

test('a condition takes no as false, and never takes text for code', async () => {
  const maybe = {
    params: { go: null },
    steps: [say('act', 'did', { when: '{{ go }}' }), say('idle', 'did not', { when: 'not go' })],
  };
  const ran = async (go) => Object.keys((await run({ maybe }, [use('maybe', { go })])).said);
  expect([await ran('no'), await ran("{{ labels.service == 'cart' }}")]).toEqual([['maybe.idle'], ['maybe.act']]);
  expect(problems({ maybe }, [use('maybe', { go: "labels.service == 'db'" })])).toEqual([
    expect.stringContaining('is always true'),
  ]);
});

test('a list that a template spells is not run as code', async () => {
  const each = { params: { a: null }, steps: [{ loop: { over: "['{{ a }}']", steps: [say('one', '{{ item }}')] } }] };
  const { said } = await run({ each }, [use('each', { a: "' ~ labels.service ~ '" })]);
  expect(Object.values(said)).not.toContain('cart');
  expect(Object.values((await run({ each }, [use('each', { a: 'x' })])).said)).toEqual(['x']);
});

test.each([
  ['escalated', say('in', 'x', { confidence_threshold: 0.9 })],
  ['stopped', { end: { name: 'in', status: 'stopped' } }],
  ['failed', say('in', '{{ 1 // 0 }}')],
])('a run is %s by a shared step two files down', async (status, entry) => {
  const result = await run({ outer: { steps: [use('team/inner')] }, 'team/inner': { steps: [entry] } }, [
    use('outer'),
    say('after', 'x'),
  ]);
  expect(result).toMatchObject({ status, ended_by: { step: 'outer.inner.in' } });
  expect(result.said.after).toBeUndefined();
});

test("an approval shows a shared file's requests, and binds them to the alert", async () => {
  const act = {
    params: { what: null },
    steps: [step('send', { side_effect: true, prompt_template: 'Restart {{ what }}' })],
  };
  const asked = [];
  const approve = async (request) => asked.push(request) > 0;
  const steps = [
    human('ask'),
    use('act', { what: '{{ labels.service }}' }),
    use('act', { what: '{{ previous_output.summary }}' }),
  ];
  expect((await run({ act }, steps, { approve })).status).toBe('completed');
  expect(asked[0].previews).toMatchObject([
    { step: 'act.send', prompt: 'Restart cart' },
    { step: 'act-2.send', prompt: 'Restart KNOWN_LATER' },
  ]);
});

test('a mistake names its own place, where its value was set, and each use on the way', () => {
  const inner =
    'params: { gate: 0.5 }\nsteps:\n  - name: a\n    executor: run\n    confidence_threshold: "{{ gate }}"\n';
  const outer = 'params: { level: null }\nsteps:\n  - use: inner\n    with: { gate: "{{ level }}" }\n';
  expect(problems({ inner, outer }, 'steps:\n  - use: outer\n    with:\n      level: 9\n')).toEqual([
    'steps/inner.yaml:5:27: steps[0].confidence_threshold: must be at most 1 (level is set at p.yaml:4:7) (used at steps/outer.yaml:3:5) (used at p.yaml:2:5)',
  ]);
  expect(
    problems(
      { inner, outer, bad: 'steps: [\n' },
      'steps:\n  - use: outer\n    with: { levl: 1 }\n  - use: iner\n  - use: bad\n',
    ),
  ).toEqual([
    'p.yaml:2:10: steps[0].use: "outer" needs "level" under `with` (see steps/outer.yaml:1:11)',
    'p.yaml:3:13: steps[0].with.levl: "outer" has no such parameter (see steps/outer.yaml:1:1); did you mean "level"?',
    'p.yaml:4:10: steps[1].use: there is no "iner" in steps; did you mean "inner"?',
    expect.stringMatching(/^steps\/bad.yaml:\d+:\d+: .* \(used at p.yaml:5:5\)$/),
  ]);
});

test('cycles, files that multiply each other, and names outside the folder are refused', () => {
  expect(problems({ a: { steps: [use('b')] }, b: { steps: [use('a')] } }, [use('a')])).toEqual([
    expect.stringContaining('cycle: a -> b -> a'),
  ]);
  const tower = (entries, last) =>
    Object.fromEntries(
      Array.from({ length: 10 }, (_, at) => [
        `f${at}`,
        { params: { x: 'x' }, steps: at < 9 ? entries(`f${at + 1}`) : [last] },
      ]),
    );
  const wide = tower((next) => Array(10).fill(use(next)), step('a'));
  expect(problems(wide, [use('f0')])).toEqual([expect.stringContaining('the limit of 1000 uses')]);
  const long = tower((next) => [use(next, { x: '{{ x }}'.repeat(10) })], say('a', '{{ x }}'));
  expect(problems(long, [use('f0')])).toEqual([expect.stringMatching(/the limit of \d+ characters/)]);
  for (const name of ['../outside', '/etc/hostname', 'a/../../outside']) {
    expect(problems({ a: { steps: [step('a')] }, '../outside': { steps: [step('a')] } }, [use(name)])).toEqual([
      expect.stringContaining('must be the name of a file in steps'),
    ]);
  }
});

test('a version covers the shared files that it uses, and loads without them', () => {
  const file = (text) => ({ steps: [say('a', text)] });
  const [one, sameElsewhere, other] = [{ s: file('1') }, { s: file('1'), unused: 'not: [yaml' }, { s: file('2') }].map(
    (shared) => load(shared, [use('s')]),
  );
  expect([one.sha256 === sameElsewhere.sha256, one.sha256 === other.sha256]).toEqual([true, false]);
  const [stored] = loadPipelines([{ path: 'p.yaml', text: packVersion(one) }], {
    ...names,
    stepsDir: folderOf({ s: file('2') }),
    isStored: true,
  });
  expect([stored.sha256, byName(stored)['s.a'].prompt.render({})]).toEqual([one.sha256, '1']);

  const plain = load({ s: file('1') }, [step('a')]);
  expect([plain.sha256, packVersion(plain)]).toEqual([
    createHash('sha256').update(plain.source).digest('hex'),
    plain.source,
  ]);
});

test('a track record starts anew for a parameter of the prompt, and not for one of the gate', () => {
  const ask = {
    params: { word: 'a', gate: 0.5 },
    steps: [say('a', '{{ word }}', { confidence_threshold: '{{ gate }}' })],
  };
  const [base, gate, word] = [{}, { gate: 0.9 }, { word: 'b' }].map(
    (values) => byName(load({ ask }, [use('ask', values)]))['ask.a'].prompt_key,
  );
  expect([base === gate, base === word]).toEqual([true, false]);
});

test('a shared file with a BOM and CRLF gives the same steps', () => {
  const text =
    'params:\n  note: |\n    one\n    two\nsteps:\n  - name: a\n    executor: run\n    prompt_template: "[{{ note }}]"\n';
  const prompt = (s) => byName(load({ s }, [use('s')]))['s.a'].prompt.render({});
  expect([prompt(text), prompt(`\uFEFF${text.replaceAll('\n', '\r\n')}`)]).toEqual(['[one\ntwo\n]', '[one\ntwo\n]']);
});

test('a label\'s "false" does not switch an approval off, and other text is an error', async () => {
  const fix = { params: { auto: false }, steps: [human('ask', { when: 'not auto' }), say('act', 'did')] };
  const ending = async (auto) =>
    (await run({ fix }, [use('fix', { auto: '{{ labels.auto }}' })], { alert: { labels: { auto } } })).status;
  expect(await Promise.all(['false', 'No', 'true', 'never'].map(ending))).toEqual([
    'escalated',
    'escalated',
    'completed',
    'failed',
  ]);
});

test.each([
  ['a required parameter', null, '{{ labels.auto }}', 'not auto'],
  ['a default that reads a label', '{{ labels.auto }}', undefined, '{{ not (auto) }}'],
  ['a default of text', 'never', '{{ labels.auto | upper }}', "not auto and summary != 'x'"],
  ['a field', null, { on: '{{ labels.auto }}' }, 'not auto.on'],
  ['a field that the run finds', null, '{{ labels }}', "not auto['au' ~ 'to']"],
  ['a filtered parameter', null, '{{ labels.auto }}', 'not auto | default(true) | lower'],
  ['a comparison', null, '{{ labels.auto }}', 'auto == false'],
  ['a test', null, '{{ labels.auto }}', 'auto is not true'],
  ['an inline if', null, '{{ labels.auto }}', 'false if auto else true'],
  ['an or', null, '{{ labels.auto }}', "not (auto or summary == 'x')"],
])('a label\'s "false" does not switch an approval off through %s', async (_, auto, given, when) => {
  const fix = { params: { auto }, steps: [human('ask', { when }), say('act', 'did')] };
  const ending = async (auto) =>
    (await run({ fix }, [use('fix', given && { auto: given })], { alert: { labels: { auto } } })).status;
  const endings = await Promise.all(['false', 'Off', '0', 'true'].map(ending));
  expect(endings).toEqual(['escalated', 'escalated', 'escalated', 'completed']);
});

test('a "no" in vars does not switch an approval off, and still compares and prints as text', async () => {
  const steps = [
    say('text', '{{ auto }}', { when: "auto == 'no'" }),
    human('ask', { when: '{{ not auto and not more.auto }}' }),
  ];
  const { status, said } = await run({}, steps, { top: { vars: { auto: 'no', more: { auto: 'Off' } } } });
  expect([status, said]).toEqual(['escalated', { text: 'no' }]);
});

test('a switch that a filter turns into the text "false" is still off', async () => {
  const fix = { params: { auto: false }, steps: [human('ask', { when: 'not auto | lower' }), say('act', 'did')] };
  const ending = async (auto) =>
    (await run({ fix }, [use('fix', { auto })], { alert: { labels: { auto: 'False' } } })).status;
  const endings = await Promise.all([false, '{{ labels.auto }}', true].map(ending));
  expect(endings).toEqual(['escalated', 'escalated', 'completed']);
});

test('a parameter is a boolean or a number only where it is taken for one, through two files', async () => {
  const shared = {
    inner: {
      params: { both: null, either: null },
      steps: [say('both', 'ran', { when: 'both' }), say('either', 'ran', { when: '{{ either }}' })],
    },
    outer: {
      params: { a: null, b: null, count: null, name: null, quoted: null, held: null },
      steps: [
        use('inner', { both: '{{ a and b }}', either: '{{ a or b }}' }),
        say('tested', '{% if a %}a{% elif quoted or held %}b{% elif name %}c{% endif %} {{ count == 0 }}'),
        say('text', "{{ a }} {{ a or 'on' }} {{ a == 'no' }} {{ count == '0' }}"),
      ],
    },
  };
  const labels = { a: 'no', b: 'yes', count: '0', name: 'cart' };
  const given = Object.fromEntries(Object.keys(labels).map((name) => [name, `{{ labels.${name} }}`]));
  const { said } = await run(shared, [use('outer', { ...given, quoted: 'false', held: '{{ held }}' })], {
    alert: { labels },
    top: { vars: { held: 'off' } },
  });
  expect(said).toEqual({ 'outer.inner.either': 'ran', 'outer.tested': 'c true', 'outer.text': 'no no true true' });
});

test('a value that only the run knows has its type in a body, through two files', () => {
  const names = ['count', 'dry', 'list', 'text', 'absent', 'json'];
  const json = Object.fromEntries(names.map((name) => [name, `{{ ${name} }}`]));
  const open = Object.fromEntries(names.map((name) => [name, null]));
  const shared = {
    inner: { params: { ...open, text: 'none' }, steps: [http('send', { method: 'POST', url: 'http://ops', json })] },
    outer: { params: { ...open, count: 1, dry: true }, steps: [use('inner', json)] },
  };
  const values = {
    count: '{{ labels.count }}',
    dry: "{{ labels.count == '9' }}",
    list: "{{ labels.count.split('x') }}",
    text: '{{ labels | length }}',
    absent: '{{ labels.a or labels.b }}',
    json: '{{ labels | tojson }}',
  };
  const { config } = byName(load(shared, [use('outer', values)]))['outer.inner.send'];
  const labels = { count: '3' };
  const sent = { count: 3, dry: false, list: ['3'], text: '1', absent: '', json: labels };
  expect(showDraft(config.render({ labels })).json).toEqual(sent);
  expect(() => config.render({ labels }, { strict: true })).toThrow('labels.a is missing');
});

test('a version keeps its zeros', () => {
  const url = 'http://ops/{{ to }}/{{ from | upper }}';
  const undo = { params: { to: null, from: '{{ labels.tag }}' }, steps: [http('send', { url })] };
  const { config } = byName(load({ undo }, 'steps: [{ use: undo, with: { to: 1.10, from: 007 } }]'))['undo.send'];
  expect(showDraft(config.render({})).url).toBe('http://ops/1.10/007');
});

test('a map with a ${VAR} in it can be passed whole', () => {
  const call = { params: { headers: null }, steps: [http('get', { url: 'http://ops', headers: '{{ headers }}' })] };
  const headers = { Authorization: 'Bearer ${TOKEN}' };
  const { config } = byName(load({ call }, [use('call', { headers })]))['call.get'];
  expect(showDraft(config.render({})).headers).toEqual(headers);
});

test("a shared rollback undoes the caller's step that it is given", () => {
  const shared = {
    fix: { steps: [post('send')] },
    back: { params: { of: null }, steps: [post('send', { undoes: '{{ of }}' })] },
    tell: { params: { of: null }, steps: [use('back', { of: '{{ of }}' })] },
  };
  const steps = byName(load(shared, [use('fix'), use('fix'), use('tell', { of: 'fix-2.send' })]));
  expect(steps['tell.back.send'].safeguards.undoes).toBe('fix-2.send');
});

test('an approval that a parameter switches on or off is sure or absent', () => {
  const fix = { params: { ask: true }, steps: [human('ask', { when: 'ask' }), post('send')] };
  const guards = listSideEffects(load({ fix }, [use('fix')]));
  expect(guards).toMatchObject([{ approvals: [{ name: 'fix.ask' }], isConditional: false }]);
  expect(listSideEffects(load({ fix }, [use('fix', { ask: false })]))).toMatchObject([{ approvals: [] }]);
  expect(problems({ fix }, [{ repeat: { until: 'true', steps: [use('fix', { ask: false })] } }])).toEqual([
    expect.stringContaining('is a side effect in a repeat'),
  ]);
});

test('a use straight in a fan_out is told where it goes', () => {
  const each = { fan_out: { over: ['a'], use: 'fix' } };
  expect(problems({ fix: { steps: [step('a')] } }, [each])).toContainEqual(expect.stringContaining('put it in a list'));
});

test('a parameter that is declared as in other tools is refused', () => {
  const fix = { params: { auto: { default: false } }, steps: [step('a')] };
  expect(problems({ fix }, [use('fix')])).toEqual([expect.stringContaining('write the default itself here')]);
});
