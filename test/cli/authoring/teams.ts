import { expect, test } from '@jest/globals';
import { scratch } from '../../support/scratch.js';
import { runCommand } from '../../support/tocsin.js';

async function inSite(files, ...args) {
  const site = scratch(files);
  const { code, stdout } = await runCommand([...args, '--json'], { cwd: site.dir }).finally(site.remove);
  return { code, ...JSON.parse(stdout) };
}

const AUTH = `auth:
  operators:
    - { name: ana, token: "\${A}", slack_user: U1 }
    - { name: boss, token: "\${B}", role: viewer }
`;

test.concurrent('the three teams of the example pass their tests', async () => {
  const { code, stdout } = await runCommand(['test'], { cwd: 'examples/teams' });
  expect([code, stdout]).toEqual([0, expect.stringContaining('8 tests passed')]);
});

test.concurrent(
  'check finds approvals that can never pass, and mistakes in shared files that nothing uses',
  async () => {
    const asks = (settings) => `steps: [{ name: ask, executor: human, executor_config: ${settings} }]`;
    const { code, problems, pipelines } = await inSite(
      {
        'config/tocsin.yaml': `${AUTH}    - { name: bot, token: "\${C}" }\nsteps_dir: ../pipelines/shared`,
        'pipelines/few.yaml': asks('{ approvers: [U1, U2], min_approvals: 3 }'),
        'pipelines/mixed.yaml': asks('{ approvers: [U2, "operator:ana", "operator:bot"], min_approvals: 3 }'),
        'pipelines/nobody.yaml': asks('{ approvers: ["operator:anna", "operator:boss"] }'),
        'pipelines/ok-group.yaml': asks('{ approvers: [S1], min_approvals: 3 }'),
        'pipelines/ok-variable.yaml': asks('{ approvers: [U1, "${OTHER}"], min_approvals: 2 }'),
        'pipelines/operators.yaml': asks('{ min_approvals: 3 }'),
        'pipelines/twice.yaml': 'steps: [{ use: two, with: { who: [U1, "operator:ana"] } }]',
        'pipelines/shared/two.yaml': `params: { who: null }\n${asks('{ approvers: "{{ who }}", min_approvals: 2 }')}`,
        'pipelines/shared/idle.yaml': 'steps: [{ use: idle }]',
      },
      'check',
    );
    expect([code, pipelines.map(({ name }) => name)]).toEqual([1, ['ok-group', 'ok-variable']]);
    expect(problems.map(({ file, message }) => `${file} ${message}`)).toEqual([
      expect.stringMatching(/idle.yaml .*cycle: idle -> idle/),
      expect.stringMatching(/few.yaml .*needs 3 of U1, U2, where only 2 people/),
      expect.stringMatching(/mixed.yaml .*only 2 people.*where slack_user or email tells them apart/),
      expect.stringMatching(/nobody.yaml .*did you mean "operator:ana".*operator:boss is a viewer/),
      expect.stringMatching(/operators.yaml .*only 2 people/),
      expect.stringMatching(/two.yaml .*only one person.*used at pipelines\/twice.yaml:1:9/),
    ]);
  },
);

test.concurrent('check warns of each approver who can never approve, where others can', async () => {
  const approvers = '[U1, "operator:boss", "group:sre"]';
  const { code, warnings } = await inSite(
    {
      'config/tocsin.yaml': `${AUTH}approvals: { approvers: [U1, "operator:boss"] }`,
      'pipelines/some.yaml': `steps: [{ name: ask, executor: human, executor_config: { approvers: ${approvers} } }]`,
    },
    'check',
  );
  expect([code, ...warnings]).toEqual([
    0,
    expect.stringContaining('of approvals.approvers, some can never approve: operator:boss is a viewer'),
    expect.stringContaining('group:sre signs in through auth.oidc, which is not set up'),
  ]);
});

const PIPELINE = `trigger: {}
steps:
  - { name: look, executor: gateway, executor_config: { agent: a }, prompt_template: Look., timeout_seconds: 2000 }
  - { name: drain, when: not labels.ask, executor: http, executor_config: { method: POST, url: "http://ops/{{ labels.service }}" } }
  - { name: ask, when: labels.ask is defined, executor: human, prompt_template: "{{ labels.service }}?", executor_config: { approvers: [U1, U2, "operator:ana", "operator:boss"], min_approvals: 2 } }`;

const db = (more, ask = '') =>
  `alerts: [{ labels: { service: db, severity: critical${ask} }, ${more} }, { labels: { service: web } }]`;
const asked = (by) => `alert: { labels: { ask: "1" } }, script: { ask: { approval: approve, by: ${by} } }`;
const tests = (lines) => `script:
  look: { answer: { confidence: 1, summary: x }, after_seconds: 1000 }
  drain: { response: {} }
  ask: { approval: approve, after_seconds: 100 }
tests:\n${lines.map(([setting, wanted], at) => `  - { name: t${at}, ${setting}, expect: ${wanted} }`).join('\n')}`;
const CRITICAL = 'alert: { labels: { service: db, severity: critical } }';
const calledFor = (count) => `messages: [{ kind: escalation, count: ${count} }]`;

test.concurrent.each([
  [
    'without alertmanager.url',
    '',
    [
      [db('resolves_after_seconds: 5'), '{ status: stopped, calls: { drain: 0 } }'],
      [
        db('resolves_after_seconds: 1050', ', ask: "1"'),
        '{ status: stopped, calls: { ask: 1 }, ended_by: { step: ask } }',
      ],
      [db('silenced_after_seconds: 5'), '{ status: stopped, calls: { drain: 0 } }'],
      [`${CRITICAL}, silenced_after_seconds: 5, resolves_after_seconds: 9`, `{ calls: { drain: 1 }, ${calledFor(1)} }`],
      [asked('[U1, U2]'), '{ status: completed }'],
      [asked('[U1, "operator:ana"]'), '{ status: escalated }'],
      [asked('[U1, U9]'), '{ status: completed }', 'U9 is not an approver'],
      [asked('[U1, "operator:boss"]'), '{ status: completed }', 'is a viewer'],
    ],
  ],
  [
    'with it',
    'alertmanager: { url: "http://alertmanager.invalid" }',
    [
      [db('silenced_after_seconds: 5'), '{ status: completed, calls: { drain: 1 } }'],
      [`${CRITICAL}, silenced_after_seconds: 5`, `{ calls: { drain: 1 }, ${calledFor(0)} }`],
      [`${CRITICAL}, silenced_after_seconds: 5, resolves_after_seconds: 9`, '{ status: stopped, calls: { drain: 0 } }'],
    ],
  ],
])('tests script resolves, silences and approvers as the service takes them, %s', async (_name, config, lines) => {
  const files = {
    'config/tocsin.yaml': AUTH + config,
    'pipelines/p.yaml': PIPELINE,
    'pipelines/p.test.yaml': tests(lines),
  };
  const { tests: results } = await inSite(files, 'test');
  expect(results.map(({ faults }) => faults)).toMatchObject(
    lines.map(([, , mistake]) => (mistake ? [{ message: expect.stringContaining(mistake) }] : [])),
  );
});

test.concurrent('check warns of a value that was not passed, and replay refuses a shared file', async () => {
  const files = {
    'steps/ask.yaml':
      'params: { service: db }\nsteps: [{ name: a, executor: human, prompt_template: "{{ service }}" }]',
    'pipelines/p.yaml': `steps:
      - loop: { over: [a], as: service, steps: [{ use: ask }, { use: ask, with: { service: "{{ service }}" } }] }`,
  };
  const [checked, ran] = await Promise.all([inSite(files, 'check'), inSite(files, 'replay', 'steps/ask.yaml')]);
  expect(checked.warnings).toEqual([expect.stringContaining('the use ask takes its default for "service"')]);
  expect(ran.problems).toMatchObject([{ message: expect.stringContaining('these are shared steps') }]);
});

test.concurrent('a test beside a shared file is run', async () => {
  const files = {
    'steps/halt.yaml': 'steps: [{ end: { status: stopped } }]',
    'steps/halt.test.yaml': 'tests: [{ name: halts, alert: { labels: { a: b } }, expect: { status: completed } }]',
    'pipelines/p.yaml': 'trigger: {}\nsteps: [{ use: halt }]',
  };
  expect(await inSite(files, 'test')).toMatchObject({ code: 1, failed: 1, tests: [{ file: 'steps/halt.test.yaml' }] });
});

test.concurrent('check says that standing after an approval gives an agent no write tools', async () => {
  const fix = 'executor: agent, executor_config: { agent: sre }, prompt_template: Restart it.';
  const site = scratch({
    'config/tocsin.yaml': 'providers: { p: { type: openai, api_key: made-up } }\nagents: { sre: { model: p/m } }',
    'pipelines/a.yaml': `steps: [{ name: ask, executor: human }, { name: a, ${fix} }, { name: b, side_effect: true, ${fix} }]`,
  });
  const { stdout } = await runCommand(['check'], { cwd: site.dir }).finally(site.remove);
  expect(stdout).toContain('a (agent, with no write tools unless it says side_effect: true): guarded by ask');
  expect(stdout).toContain('b (agent): guarded by ask');
});
