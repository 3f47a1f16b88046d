import { afterAll, describe, expect, test } from '@jest/globals';
import { loadConfig } from '../../src/config/load.js';
import { entryGaps } from '../../src/cli/doctor/gaps.js';
import { compilePipeline, parsePipeline } from '../../src/pipeline/compile/index.js';
import { scratch } from '../support/scratch.js';
import { compile, http, parse, problemsOf, step } from './rig.js';

const { write, remove } = scratch();
afterAll(remove);
const load = (text) => loadConfig({ path: write('tocsin.yaml', text), env: { TEAM: 'a{{b' } });
const TEAM = '{{ labels.team }}';

describe('a template or a variable where none is taken', () => {
  test.each([
    ['slack.channel: takes no template', { slack: { channel: `#${TEAM}` } }],
    ['slack.channel: takes no ${VAR}', { slack: { channel: '${CHANNEL}' } }],
    ['name: takes no template', { name: TEAM }],
    ['trigger.match.target: takes no ${VAR}', { trigger: { match: { target: '${STAGE}' } } }],
    ['trigger.matchers[0]: takes no template', { trigger: { matchers: [`team="${TEAM}"`] } }],
    ['vars.reason: takes no template', { vars: { reason: TEAM } }],
    ['steps[0].name: takes no template', { steps: [step('check-{{ item }}')] }],
    ['a key takes no template', { steps: [http('a', { url: 'http://x/', query: { [TEAM]: '1' } })] }],
    ['a key takes no template', { steps: [{ route: { on: 'severity', cases: { [TEAM]: [step('a')] } } }] }],
  ])('a pipeline is refused with "%s", and its stored version still loads', (problem, keys) => {
    expect(problemsOf(() => compile([step('a')], keys))).toEqual([expect.stringContaining(problem)]);
    expect(
      problemsOf(() => compilePipeline({ steps: [step('a')], ...keys }, { executors: ['run'], isStored: true })),
    ).toEqual([]);
  });

  test.each([
    ['slack.channel: takes no template', `slack: { channel: "\${TEAM}-${TEAM}" }`],
    ['ignore[0]: takes no template', `ignore: ['team="${TEAM}"']`],
    ['mcp_servers.k.args[0]: takes no template', `mcp_servers: { k: { command: x, args: ["${TEAM}"] } }`],
    ['did you mean "approval"', 'notifications: { approvals: [] }'],
    ['did you mean "acknowledged"', 'notifications: { acknowledge: [] }'],
  ])('the config is refused with "%s"', (problem, text) => {
    expect(problemsOf(() => load(text))).toEqual([expect.stringContaining(problem)]);
  });

  test("another tool's braces, a description and a credential are left alone", () => {
    const vars = { legend: '{{pod}} {{ $labels.pod }}', shell: 'echo ${HOME}' };
    expect(problemsOf(() => compile([step('a')], { vars, description: `Reads ${TEAM}` }))).toEqual([]);
    const text = `mcp_servers: { d: { command: docker, args: ["{{.Names}}"] } }
slack: { signing_secret: "x{%y", channel: "\${TEAM}" }`;
    expect(problemsOf(() => load(text))).toEqual([]);
  });
});

describe('a file that would be read otherwise than it looks', () => {
  const when = (text) => `steps:\n  - name: a\n    executor: run\n    when: ${text}\n`;

  test.each([
    ['YAML drops the "!"', when('! labels.protected')],
    ['{{ }} is not filled in here', when(`"'{{ labels.env }}' != 'prod'"`)],
    ['is not expanded inside an expression', when(`"'\${AUTO}' != 'off'"`)],
    ['is text, and no condition', when(`>\n      "labels.env == 'dev'"`)],
    ['compared with nothing', when(`labels.env == 'dev' or 'staging'`)],
    ['compared with nothing', when(`"{{ (labels.env != 'prod' and 'canary') and labels.pod }}"`)],
    ['compared with nothing', when(`labels.env == ('dev' or 'staging')`)],
    ['compared with nothing', when(`"'OOM' or 'Killed' in summary"`)],
    ['compared with nothing', when('labels.code | int == 502 or 503')],
    ['trigger.match: has nothing under it', `trigger:\n  match:\n    # team: db\n${when('true')}`],
    ['trigger.matchers: has nothing under it', `trigger:\n  priority: 1\n  matchers:\n${when('true')}`],
  ])('is refused with "%s", and its stored version still loads', (problem, text) => {
    expect(problemsOf(() => parse(text))).toEqual([expect.stringContaining(problem)]);
    expect(problemsOf(() => parsePipeline({ path: 'p.yaml', text }, { executors: ['run'], isStored: true }))).toEqual(
      [],
    );
  });

  test.each([
    when(`labels.env == 'dev' or 'test' in summary`),
    when(`(labels.env or 'prod') == 'prod'`),
    when(`(labels.env and 'a' or 'b') == labels.tier`),
    when('(labels.code or 0) | int == 502 or 1 < alerts | length'),
    when('1'),
    when(`"'{{' in summary or '{{ $value }}' in summary"`),
    when('# Careful!\n      labels.env'),
    `trigger:\n  match:\n  matchers: [a=b]\n${when('true')}`,
  ])('is not found in %j', (text) => {
    expect(problemsOf(() => parse(text))).toEqual([]);
  });
});

test("an entry of the config's that nothing sends, or that an on_abort has taken, is warned of", () => {
  const config = load('notifications: { page: [], needs_approval: [], approval: [], escalate: [] }');
  const steps = [step('a', { on_abort: 'page' }), step('b', { on_abort: 'approval' })];
  const pipeline = compilePipeline({ steps }, { executors: ['run'], notifications: ['page', 'approval'] });
  expect(entryGaps(config, [pipeline]).map(({ detail }) => detail)).toEqual([
    expect.stringContaining('notifications.needs_approval is never sent'),
    expect.stringContaining('notifications.approval is sent only for the aborts of pipeline'),
  ]);
});
