import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from '@jest/globals';
import { openStore } from '../../../src/store/open.js';
import { settleSetting } from '../../../src/store/queries/settings.js';
import { createDeviceKey, Device } from '../../../src/executors/openclaw/device.js';
import { startGateway } from '../../support/gateway.js';
import { startOpenClaw } from '../../support/openclaw.js';
import { createSite } from '../../support/site.js';
import { startTarget } from '../../support/target.js';
import { BIN, runCommand } from '../../support/tocsin.js';
import { until } from '../../support/until.js';

const ARGS = ['run', 'pipelines/p.yaml', '--alert', 'alert.yaml', '--json'];
const TOKEN = 'gateway-secret';
const look = {
  name: 'look',
  executor: 'gateway',
  executor_config: { agent: 'a' },
  prompt_template: '{{ labels.host }}?',
};

/** A site with a gateway, a target, a plugin that logs, and a variable that only the server needs. */
function story(name, pipeline, tell, config = {}) {
  test.concurrent(name, async () => {
    const [gateway, target] = await Promise.all([startGateway({ token: TOKEN }), startTarget()]);
    const fix = { name: 'fix', executor: 'http', executor_config: { method: 'POST', url: target.url } };
    const site = createSite({
      config: {
        executors: { gateway: { url: gateway.url, token: '${GATEWAY_TOKEN}' } },
        slack: { bot_token: '${UNSET_TOKEN}' },
        plugins: ['./plugin.mjs'],
        ...config,
      },
      pipelines: { p: pipeline(fix, target.url) },
      files: {
        'alert.yaml': 'labels: { host: db-1, user: alice }',
        'config/plugin.mjs':
          "console.log('loaded'); setInterval(() => {}, 1000); export const executors = { echo: ({ prompt }) => prompt };",
      },
    });
    const options = { cwd: site.dir, env: { GATEWAY_TOKEN: TOKEN } };
    const run = async (more = {}) => {
      const { code, stdout } = await runCommand(ARGS, { ...options, ...more });
      return { code, result: JSON.parse(stdout) };
    };
    try {
      await tell({ gateway, target, site, options, run });
    } finally {
      await Promise.all([gateway.close(), target.close()]);
      site.remove();
    }
  });
}

describe('tocsin run', () => {
  story(
    'has no marks for a min_precision, which check lists and a test can give',
    (fix) => ({ trigger: {}, steps: [{ ...look, min_precision: 0.9 }, fix] }),
    async ({ gateway, target, site, options, run }) => {
      gateway.answer = () => ({ confidence: 1, summary: 'Sure.' });
      expect((await run()).result.ended_by.reason).toContain('29 more marks are missing');
      expect(target.requests).toEqual([]);
      const given = (name, right, status) => ({
        name: `${name}-${right}`,
        marks: { [name]: [{ score: 0.6, right }] },
        expect: { status },
      });
      const script = { look: { answer: { confidence: 0.6, summary: 'x' } }, fix: { response: {} } };
      const tests = [given('look', 28, 'escalated'), given('look', 29, 'completed'), given('lok', 29, 'completed')];
      writeFileSync(
        join(site.dir, 'pipelines/p.test.yaml'),
        JSON.stringify({ alert: { labels: { host: 'a' } }, script, tests }),
      );
      const [tested, checked] = await Promise.all([runCommand(['test'], options), runCommand(['check'], options)]);
      expect(tested.stdout).toContain('no "lok" in "p" has a min_precision; did you mean "look"?');
      expect(tested.stdout).toMatch(/2 tests passed.*1 failed/);
      expect(checked.stdout).toMatch(/gate look: min_precision 0.9 .* 29 Right marks/);
    },
  );

  story(
    'calls real executors and plugins, hides secrets, and neither stores nor notifies',
    (_fix, url) => ({
      steps: [look, { name: 'say', executor: 'echo', prompt_template: '{{ labels.user }}: {{ steps.look.summary }}' }],
      notifications: { complete: { channel: 'webhook', config: { url } } },
    }),
    async ({ gateway, target, site, run }) => {
      gateway.answer = () => ({ confidence: 0.9, summary: `it is ${TOKEN}` });
      const { code, result } = await run();
      expect(code).toBe(0);
      expect(gateway.calls[0].message).toContain('db-1?');
      expect(result).toMatchObject({ status: 'completed', step_statuses: { look: 'completed', say: 'completed' } });
      expect(result.steps[1].output.summary).toBe('[redacted]: it is [redacted]');
      expect(target.requests).toEqual([]);
      expect(existsSync(join(site.dir, 'data'))).toBe(false);
    },
    { redact: { labels: ['user'] } },
  );

  story(
    'refuses approvals and side effects without a terminal, whatever stdin and on_error say',
    (fix) => ({
      steps: [
        { name: 'ok', executor: 'human', when: 'labels.ask | default(false)', prompt_template: 'Fix?' },
        { ...fix, on_error: 'continue' },
      ],
    }),
    async ({ target, site, run }) => {
      const unasked = await run({ input: 'y\ny\n' });
      site.write('alert.yaml', 'labels: { ask: "1" }');
      const asked = await run({ input: 'y\ny\n' });
      expect(unasked).toMatchObject({ code: 1, result: { status: 'escalated', ended_by: { step: 'fix' } } });
      expect(unasked.result.ended_by.reason).toContain('no terminal to ask on, so "fix" was not sent');
      expect(asked).toMatchObject({ code: 1, result: { status: 'escalated', ended_by: { step: 'ok' } } });
      expect(target.requests).toEqual([]);
    },
  );

  story(
    "honours the config's shadow mode",
    (fix) => ({ steps: [fix] }),
    async ({ run }) => {
      const { code, result } = await run({ env: {} });
      expect([code, result.status]).toEqual([0, 'stopped']);
      expect(result.ended_by.reason).toContain('shadow mode');
    },
    { mode: 'shadow' },
  );

  story(
    'names a variable that its executor needs',
    () => ({ steps: [look] }),
    async ({ run }) => {
      const { code, result } = await run({ env: {} });
      expect(code).toBe(1);
      expect(result.problems).toMatchObject([{ message: expect.stringContaining('GATEWAY_TOKEN is not set') }]);
    },
  );

  story(
    'cancels its call on Ctrl-C, and still prints the result',
    () => ({ steps: [look] }),
    async ({ gateway, options }) => {
      gateway.answer = (call) => call.hold();
      const child = spawn(process.execPath, [BIN, ...ARGS], options);
      await until('the call', () => gateway.calls[0]);
      child.kill('SIGINT');
      const [stdout, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]);
      expect([code, JSON.parse(stdout).status]).toEqual([1, 'cancelled']);
      await until('the gateway to hear of it', () => gateway.calls[0].cancelled);
    },
  );

  const openClaw = { executors: { openclaw: { url: '${OPENCLAW_URL}' } }, database: { url: 'sqlite:../held.db' } };
  story(
    "gives OpenClaw the service's device key while the service holds the database",
    () => ({ steps: [{ ...look, executor: 'openclaw' }] }),
    async ({ site, run }) => {
      const [openclaw, store] = await Promise.all([startOpenClaw(), openStore(`sqlite:${site.dir}/held.db`)]);
      try {
        const { key } = await store.write((tx) => settleSetting(tx, 'openclaw_device_key', { key: createDeviceKey() }));
        expect((await run({ env: { OPENCLAW_URL: openclaw.url } })).code).toBe(0);
        const { device } = new Device(key).introduce({}, undefined, []);
        expect(openclaw.requestsFor('connect')[0].params.device.id).toBe(device.id);
      } finally {
        await Promise.all([openclaw.close(), store.close()]);
      }
    },
    openClaw,
  );
});
