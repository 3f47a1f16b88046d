import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { examine } from '../../../src/cli/doctor/examine.js';
import { openStore } from '../../../src/store/open.js';
import { readSetting } from '../../../src/store/queries/settings.js';
import { startGateway } from '../../support/gateway.js';
import { startOpenClaw } from '../../support/openclaw.js';
import { startProvider } from '../../support/provider.js';
import { createSite } from '../../support/site.js';
import { startSlack } from '../../support/slack.js';
import { SCOPES } from '../../support/slack-workspace.js';
import { startTarget } from '../../support/target.js';
import { runCommand } from '../../support/tocsin.js';
import { use } from '../../support/use.js';

const TOKEN = 'the-right-token';
const ASKS = {
  steps: [{ name: 'ask', executor: 'gateway', executor_config: { agent: 'a' }, prompt_template: 'Why?' }],
};

const doctor = (site, options = {}) => examine({ config: site.configFile, timeout: 20, ...options }, {});
const about = async (check, findings) => (await findings).filter((finding) => finding.check === check);
const storeOf = (site) => openStore(`sqlite:${join(site.dir, 'data/tocsin.db')}`);
const fault = (detail, cure) =>
  expect.objectContaining({
    status: 'failed',
    detail: expect.stringMatching(detail),
    cure: expect.stringMatching(cure),
  });

test.concurrent('doctor passes a sound setup, and neither posts nor creates anything', async () => {
  const gateway = await use(startGateway({ token: TOKEN }));
  const slack = await use(startSlack({ channels: { incidents: { is_member: true } } }));
  const config = { executors: { gateway: { url: gateway.url, token: TOKEN } }, slack: slack.socketConfig };
  const site = await use(createSite({ config, pipelines: { asks: ASKS } }));
  const { code, stdout } = await runCommand(['doctor', '--json'], { cwd: site.dir });
  const { ok, checks } = JSON.parse(stdout);
  expect(checks.filter(({ status }) => status !== 'ok')).toEqual([]);
  expect(checks.map(({ check }) => check)).toEqual(
    expect.arrayContaining(['database', 'gateway', 'slack scopes', 'slack channel #incidents']),
  );
  expect([code, ok, gateway.calls, slack.messages]).toEqual([0, true, [], []]);
  expect(readdirSync(site.dir).sort()).toEqual(['config', 'pipelines']);
});

test.concurrent('doctor keeps what a plugin logs out of its JSON', async () => {
  const files = { 'config/plugin.mjs': "console.log('ready'); export const executors = {};" };
  const site = await use(createSite({ config: { plugins: ['./plugin.mjs'] }, files }));
  const { stdout, stderr } = await runCommand(['doctor', '--json'], { cwd: site.dir });
  expect([JSON.parse(stdout).ok, stderr]).toEqual([true, 'ready\n']);
});

test.concurrent('doctor names the cause and the cure of every fault at once, and no secret', async () => {
  const gateway = await use(startGateway({ token: TOKEN }));
  const channels = { incidents: { is_member: true }, payments: { is_member: false } };
  const slack = await use(startSlack({ channels, scopes: SCOPES.filter((scope) => scope !== 'chat:write') }));
  const provider = await use(startProvider(undefined, { key: TOKEN }));
  const config = {
    executors: { gateway: { url: gateway.url, token: 'a-wrong-token' } },
    slack: slack.socketConfig,
    // Not even root can make a folder where a file is.
    database: { url: 'sqlite:../a-file/tocsin.db' },
    providers: { main: { type: 'anthropic', base_url: provider.url, api_key: 'a-wrong-key' } },
    agents: { triage: { model: 'main/some-model' } },
    mcp_servers: { logs: { command: './no-such-program' } },
  };
  const acts = { steps: [{ name: 'act', executor: 'http', executor_config: { url: '${DEPLOY_URL}/undo' } }] };
  const pipelines = { asks: { ...ASKS, slack: { channel: '#payments' } }, acts, broken: 'stepz: []' };
  const site = await use(createSite({ config, pipelines, files: { 'a-file': '' } }));
  const { code, stdout } = await runCommand(['doctor', '--ask-models'], { cwd: site.dir });
  expect(code).toBe(1);
  expect(stdout).toMatch(/failed +gateway: .*refused to sign us in.*\n.*set executors.gateway.token/);
  expect(stdout).toMatch(/failed +slack scopes: without chat:write.*\n.*add the bot scope chat:write/);
  expect(stdout).toMatch(/failed +slack channel #payments: the bot is not a member\n.*\/invite @/);
  expect(stdout).toMatch(/failed +database: cannot write in .*a-file.*\n.*database.url/);
  expect(stdout).toMatch(/failed +pipelines: acts lacks DEPLOY_URL in the environment\n.*set what is missing/);
  expect(stdout).toMatch(/failed +pipelines: .*broken.yaml:1:1/);
  expect(stdout).toMatch(/warning +agents: MCP server logs/);
  expect(stdout).toMatch(/failed +model main\/some-model: .*HTTP 401.*providers.main.api_key/);
  for (const unwanted of ['a-wrong-token', 'a-wrong-key', slack.config.bot_token, '\x1b']) {
    expect(stdout).not.toContain(unwanted);
  }
});

test.concurrent('doctor reads the database of a running service of another version, and migrates nothing', async () => {
  const site = await use(createSite());
  const store = await use(storeOf(site));
  const versions = async () => (await store.execute('select version from schema_version', [])).rows.length;
  const current = await versions();
  expect(await about('database', doctor(site))).toMatchObject([
    { status: 'ok', detail: expect.stringContaining('has it open') },
  ]);

  await store.execute('delete from schema_version where version > 1', []);
  expect(await about('database', doctor(site))).toMatchObject([{ status: 'warning' }]);
  expect(await versions()).toBe(1);

  for (let version = 2; version <= current + 1; version++) {
    await store.execute('insert into schema_version values (?)', [version]);
  }
  expect(await about('database', doctor(site))).toEqual([fault(/has schema version/, /newer tocsin/)]);
});

test.concurrent("an agent's missing key is a fault once a pipeline asks that agent", async () => {
  const config = { providers: { main: { type: 'anthropic' } }, agents: { a: { model: 'main/some-model' } } };
  const site = await use(
    createSite({ config, pipelines: { asks: { steps: [{ ...ASKS.steps[0], executor: 'agent' }] } } }),
  );
  expect(await about('agents', doctor(site))).toContainEqual(fault(/providers.main.api_key is not set/, /API_KEY/));
});

test.concurrent('pipelines that lack the same thing are one fault', async () => {
  const site = await use(createSite({ pipelines: { a: ASKS, b: ASKS } }));
  expect(await about('pipelines', doctor(site))).toMatchObject([
    { status: 'ok' },
    fault(/^a, b lack executors.gateway in the config$/, /delete those pipelines/),
  ]);
});

test.concurrent('doctor knows a file that is no database', async () => {
  const site = await use(createSite({ files: { 'data/tocsin.db': 'a shopping list'.repeat(20) } }));
  expect(await about('database', doctor(site))).toEqual([fault(/not a database/, /backup/)]);
});

test.concurrent('the pairing that doctor asks for is that of the key which the service will use', async () => {
  const openclaw = await use(startOpenClaw({ token: TOKEN, pairing: true }));
  const site = await use(createSite({ config: { executors: { openclaw: { url: openclaw.url, token: TOKEN } } } }));
  const unpaired = await about('openclaw', doctor(site));
  expect(unpaired).toEqual([fault(/yet to pair/, /openclaw devices approve \S+$/)]);
  openclaw.approve(unpaired[0].cure.split(' ').at(-1));

  const store = await use(storeOf(site));
  expect(await readSetting(store, 'openclaw_device_key')).not.toBeNull();
  expect(await about('openclaw', doctor(site))).toMatchObject([{ status: 'ok' }]);
});

test.concurrent('doctor gives up on what never answers', async () => {
  const { url } = await use(startTarget(() => new Promise(() => undefined)));
  const config = {
    executors: { gateway: { url: url.replace('http', 'ws') } },
    slack: { bot_token: 'xoxb-some-token', api_url: url },
    mcp_servers: { mute: { url } },
  };
  const site = await use(createSite({ config }));
  const { stdout } = await runCommand(['doctor', '--timeout', '0.5'], { cwd: site.dir });
  for (const check of ['gateway', 'agents', 'slack']) expect(stdout).toContain(`${check}: no answer in 0.5 s`);
});

test.concurrent('doctor tries nothing on the word of a broken config', async () => {
  const gateway = await use(startGateway());
  const site = await use(createSite({ config: { executors: { gateway: { url: gateway.url, token: '${UNSET}' } } } }));
  expect(await about('config', doctor(site))).toEqual([fault(/tocsin.yaml:\d+:\d+: .*UNSET is not set/, /set/)]);
  expect([gateway.connections, existsSync(join(site.dir, 'data'))]).toEqual([0, false]);
});
