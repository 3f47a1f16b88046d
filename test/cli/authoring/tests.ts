import { readdirSync, readFileSync } from 'node:fs';
import { afterAll, describe, expect, test } from '@jest/globals';
import Ajv from 'ajv';
import { parse } from 'yaml';
import { payload } from '../../support/alerts.js';
import { scratch } from '../../support/scratch.js';
import { runCommand } from '../../support/tocsin.js';

const read = (path) => readFileSync(path, 'utf8');

describe('tocsin test', () => {
  const cases = read('test/cli/authoring/cases.yaml');
  const alert = 'alert: { labels: { team: shop } }\n';
  const sure = '{ answer: { confidence: 1, summary: x, services: [] } }';
  const mistaken = {
    empty: ['', 'a test file is a map with a `tests` list'],
    'no-tests': ['tests: []', 'there are no tests in this file'],
    'no-alert': ['tests: [{ name: a, expect: { status: failed } }]', 'it needs an "alert"'],
    'no-expect': [`${alert}tests: [{ name: a }]`, 'expect: it expects nothing'],
    hollow: [`${alert}tests: [{ name: a, expect: { prompts: { look: {} } } }]`, 'look: it expects nothing'],
    no: [
      `${alert}script: { look: { answer: { restart: no } } }\ntests: [{ name: a, expect: { route: fix } }]`,
      'write true or false',
    ],
    idle: [
      `${alert}script: { lok: ${sure} }\ntests: [{ name: passed, expect: { route: fix } }]`,
      'no test in this file starts a run',
    ],
    item: [
      `${alert}script: { look: ${sure.replace('[]', '[cart]')}, probe: { error: x }, each/crat/ok: reject }
tests: [{ name: passed, expect: { status: failed } }]`,
      'did you mean "cart"?',
    ],
  };
  const site = scratch({
    'config/tocsin.yaml': 'plugins: [./plugin.mjs]\nslack: { bot_token: "${UNSET_TOKEN}" }',
    'config/plugin.mjs': 'export const executors = { audit: () => process.exit(9) };',
    'pipelines/fix.yaml': read('test/cli/authoring/pipeline.yaml'),
    'pipelines/fix.test.yaml': cases,
    'pipelines/body.json': payload('alertmanager/01-single-firing'),
    ...Object.fromEntries(Object.entries(mistaken).map(([name, [text]]) => [`pipelines/${name}.test.yml`, text])),
    'limited/a.test.yaml': `${alert}script:
  look: ${sure.replace('[]', '[cart]')}
  probe: { response: { body: { known: true } } }
  ok: approve
  restart: { denied: cooling_down }
tests: [{ name: a, expect: { status: escalated } }]`,
    'fetched/login.yaml': `trigger: {}
steps:
  - { name: login, executor: http, executor_config: { url: "http://ops.example/login" } }
  - { name: use, executor: http, executor_config: { url: "http://ops.example/{{ steps.login.body.token }}" } }`,
    'fetched/login.test.yaml': `${alert}script: { login: { response: { body: { token: t0ken-4Fq9z } } }, use: { response: {} } }
tests: [{ name: a, pipeline: login, expect: { requests: { use: { url: "http://ops.example/t0ken-4Fq9z" } } } }]`,
    'drafts/triage.yaml': read('pipelines/triage.yaml')
      .replace('0.6', '0.5')
      .replace('executor: agent', 'executor: gateway'),
    'drafts/triage.test.yaml': read('pipelines/triage.test.yaml'),
  });
  afterAll(site.remove);
  const run = (...args) => runCommand(['test', ...args], { cwd: site.dir });

  test.concurrent('every shipped pipeline has tests, which pass and fit the JSON Schema', async () => {
    const { code, stdout } = await runCommand(['test', '--json']);
    const { tests, problems } = JSON.parse(stdout);
    expect([...problems, ...tests.flatMap(({ faults }) => faults)]).toEqual([]);
    expect(code).toBe(0);
    const validate = new Ajv().compile(JSON.parse(read('schema/test.schema.json')));
    const examples = [/```yaml\n([^`]*)/.exec(read('docs/testing.md'))[1], cases];
    for (const file of readdirSync('pipelines').filter((name) => !name.includes('.test.'))) {
      const runs = tests.map((each) => each.run).join('\n');
      expect(runs).toContain(`${file.replace('.yaml', '')} escalated`);
      examples.push(read(`pipelines/${file.replace('.yaml', '.test.yaml')}`));
    }
    for (const text of examples) expect(validate(parse(text, { merge: true })) ? [] : validate.errors).toEqual([]);
    expect(validate({ tests: [{ name: 'a', script: { look: { anser: 'x' } } }] })).toBe(false);
  });

  test.concurrent('a request can be expected to carry a token that an earlier step fetched', async () => {
    expect(await run('fetched')).toMatchObject({ code: 0, stdout: expect.stringContaining('1 test passed') });
  });

  test.concurrent('each case passes, fails or is refused as its name says', async () => {
    const { code, stdout } = await run('--json');
    const { tests, problems } = JSON.parse(stdout);
    expect(code).toBe(1);
    expect(tests.filter(({ file }) => file.endsWith('fix.test.yaml'))).toHaveLength(parse(cases).tests.length);
    for (const { name, outcome, faults } of tests) {
      const [, words = ''] = name.split(' | ');
      const report = faults.map(({ message, actual }) => `${message} ${actual}`).join('\n');
      expect({ name, outcome, report }).toEqual({
        name,
        outcome: name.split(' ')[0],
        report: expect.stringContaining(words),
      });
    }
    for (const [name, [, words]] of Object.entries(mistaken)) {
      const found = problems.filter(({ file }) => file === `pipelines/${name}.test.yml`);
      expect(found.map(({ message }) => message)).toEqual([expect.stringContaining(words)]);
    }
  });

  test.concurrent('a broken pipeline fails its test, with the place and both sides', async () => {
    const { code, stdout } = await run('drafts');
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /drafts\/triage\.test\.yaml:\d+:7: expect\.status\n +expected: escalated\n +actual: +completed/,
    );
    expect(stdout).toMatch(/\d tests passed, 1 failed\./);
  });

  test.concurrent('a limit cannot be scripted for a side effect that was approved', async () => {
    const { code, stdout } = await run('limited');
    expect([code, stdout]).toEqual([
      1,
      expect.stringContaining('never denies an approved side effect as cooling_down'),
    ]);
  });

  test.concurrent('finding no test file is a failure', async () => {
    expect(await run('config')).toMatchObject({ code: 1, stderr: expect.stringContaining('no *.test.yaml file') });
  });
});
