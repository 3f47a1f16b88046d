import { spawnSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { loadConfig, loadOptions } from '../../src/config/load.js';
import { showDraft } from '../../src/pipeline/request/draft.js';
import { scratch } from '../support/scratch.js';
import { problemsOf } from './rig.js';

const { dir, write, remove } = scratch();
afterAll(remove);

const SECRET = 'hunter2-hunter2';
const load = (text, env = {}, offline = false) => loadConfig({ path: write('etc/tocsin.yaml', text), env, offline });

describe('the config', () => {
  test('is --config, else TOCSIN_CONFIG, else the default file, which alone may be missing', () => {
    const env = { TOCSIN_CONFIG: write('env.yaml', 'retention_days: 2') };
    write('flag.yaml', 'retention_days: 1');
    expect(loadConfig({ path: 'flag.yaml', env, cwd: dir }).retention_days).toBe(1);
    expect(loadConfig({ env, cwd: dir }).retention_days).toBe(2);
    expect(loadConfig({ env: {}, cwd: dir })).toMatchObject({
      server: { host: '127.0.0.1', port: 8480 },
      database: { url: `sqlite:${join(dir, 'data/tocsin.db')}` },
      pipelines_dir: join(dir, 'pipelines'),
      auth: undefined,
      retention_days: 30,
    });
    expect(() => loadConfig({ path: 'gone.yaml', env: {}, cwd: dir })).toThrow('gone.yaml: this file does not exist');
  });

  test("keeps white space in a model's options", () => {
    const { agents } = load(`providers: { m: { type: anthropic } }
agents: { a: { model: m/x, options: { stop: ["\\n\\n", "\${STOP:-}"] } } }`);
    expect(agents.a.options).toEqual({ stop: ['\n\n'] });
  });

  test('expands variables after parsing, and takes what comes out empty as unset', () => {
    const config = load(
      `server: { port: "\${PORT}", host: "\${HOST:-0.0.0.0}", public_url: null }
plugins: [my.mjs]
auth: { senders: [{ name: 1.10, token: "\${TOKEN}" }] }
executors: { gateway: { url: "\${URL:-}", token: "\${KEY:-}", max_concurrency: 3 }, openclaw: { token: 007 } }
slack: { channel: "\${CHANNEL:-}", mention: ["\${WHO:-}", S0ONCALL] }
log:`,
      { PORT: '9000', HOST: '', TOKEN: 'a: #b ${PORT}\n' },
    );
    expect(config).toMatchObject({
      server: { port: 9000, host: '0.0.0.0' },
      plugins: [join(dir, 'etc/my.mjs')],
      auth: { senders: [{ name: '1.10', token: 'a: #b ${PORT}' }] },
      executors: { gateway: undefined, openclaw: { url: 'ws://127.0.0.1:18789', token: '007', max_concurrency: 8 } },
      slack: { channel: '#incidents', mention: ['S0ONCALL'] },
      log: { level: 'info' },
    });
  });

  test("knows its secrets from its harmless values, and leaves a webhook's variables for later", () => {
    const config = load(
      `database: { url: "postgres://tocsin:p%40ss@db/tocsin" }
auth: { senders: [{ name: s, hmac_secret: hmac }], operators: [{ name: o, token: operator }] }
providers: { main: { type: anthropic, api_key: key } }
agents: { sre: { model: "main/\${MODEL}", tools: ["logs/*"] } }
mcp_servers:
  k8s: { command: k8s, args: [--namespace, prod, --api-key, arg], env: { LEVEL: debug, API_TOKEN: literal, X: "\${X}" } }
  logs: { url: "https://logs/mcp?token=query&org=acme", headers: { Authorization: Bearer header, Accept: json } }
slack: { bot_token: bot, channel: "\${CHANNEL}" }
notifications: { page: { channel: webhook, config: { url: "\${HOOK}" } } }`,
      { MODEL: 'big', X: 'variable', CHANNEL: '#ops', HOOK: 'https://hook/1' },
    );
    const login = ['p%40ss', 'tocsin:p@ss', btoa('tocsin:p@ss')];
    const named = 'hmac,operator,key,arg,literal,token=query,Bearer header,header,bot,https://hook/1'.split(',');
    expect(config.secrets.toSorted()).toEqual([...login, ...named].sort());
    expect(showDraft(config.notifications.get('page')[0].config.render({}))).toEqual({
      method: 'POST',
      url: '${HOOK}',
    });
    expect(loadOptions(config, ['mine'])).toEqual({
      executors: ['mine'],
      stepsDir: config.steps_dir,
      agents: ['sre'],
      notifications: ['page'],
      mcpServers: config.mcp_servers,
    });
  });

  test("takes a server's header that looks like a token for one, whatever its name", () => {
    const [forMcp, forPrometheus] = ['7f3a9c1e5b7d2f4a6c8e0b1d', '1b2c3d4e5f6a7b8c9d0e1f2a'];
    const config = load(`mcp_servers: { logs: { url: "https://logs/mcp", headers: { X-Gateway: ${forMcp} } } }
sources: { prometheus: { url: "https://mimir", headers: { X-Gateway: ${forPrometheus}, X-Scope-OrgID: payments-prod-1 } } }`);
    expect(config.secrets).toEqual([forMcp, forPrometheus]);
  });

  test('lists unset variables when offline', () => {
    const text = 'server: { port: "${A}" }\ndatabase: { url: "${B}" }\napprovals: { approvers: ["${C}"] }';
    expect(load(text, {}, true).unsetVariables).toEqual(['A', 'B', 'C']);
    expect(problemsOf(() => load(text))).toHaveLength(3);
  });

  test.each([
    ['slack: { bot_token: "${NOPE}" }', ':1:21: slack.bot_token: the environment variable NOPE is not set'],
    ['notifications: { escalate: { channel: webhook, config: { url: "${NOPE}" } } }', 'NOPE is not set'],
    ['slack: { bot_token: "${NOPE-x}" }', 'a variable is written'],
    ['sever:', 'did you mean "server"?'],
    ['mode: "${SECRET}"', 'not a valid value'],
    [`slack: { bot_token:${SECRET} }`, 'with a colon and a space'],
    [`database: { url: "mysql://a:${SECRET}@db" }`, 'must be sqlite:<path>'],
    [`database: { url: "postgres://a:${SECRET}@db" }\nauth: {}`, 'auth: is required with PostgreSQL'],
    ['auth: { senders: [{ name: a, token: "${NOPE:-}" }] }', 'must not be empty'],
    ['auth: { senders: [{ name: a, token: x, hmac_secret: }] }', 'must not be empty'],
    ['auth: { senders: [{ name: a }] }', 'needs a `token` or an `hmac_secret`'],
    ['auth: { operators: [{ name: a, token: x }, { name: a, token: y }] }', 'duplicate name'],
    ['auth: { senders: [{ name: a, token: "${SECRET}" }], operators: [{ name: b, token: "${SECRET}" }] }', 'their own'],
    ['auth: { operators: [{ name: a, slack_user: U0A }] }', 'needs a `token` or an `email`'],
    ['auth: { operators: [{ name: a, token: x, role: "${NOPE:-}" }] }', 'without the key it is admin'],
    ['auth: { operators: [{ name: a, token: x, role: veiwer }] }', 'viewer'],
    ['auth: { oidc: { issuer: "https://id.example", client_id: a } }', 'needs server.public_url'],
    ['server: { public_url: "http://a" }\nauth: { oidc: { issuer: "http://id.example", client_id: a } }', 'https://'],
    ['approvals: { approvers: [sre] }', 'an email or group:<name>'],
    ['approvals: { approvers: [] }', 'at least one approver'],
    ['approvals: { approvers: ["${NOPE:-}"] }', 'at least one approver'],
    ['approvals:\n  approvers:', 'at least one approver'],
    ['slack: { mention: ["@sam"] }', 'Slack member id'],
    ['slack:\n  channel: #ops', 'as a comment'],
    ['executors: { gateway: { url: "http://gateway" } }', 'ws:// or wss://'],
    ['providers: { main: { type: anthropic } }\nagents: { a: { model: mian/x } }', 'did you mean "main"?'],
    ['providers: { m: { type: anthropic } }\nagents: { a: { model: m/x, tools: [k8s/get] } }', 'unknown MCP server'],
    ['providers: { m: { type: openai_compatible } }', 'base_url: is required'],
    ['providers: { m: { type: azure } }', 'base_url: is required'],
    ['providers: { m: { type: bedrock } }', 'region: is required'],
    ['providers: { m: { type: bedrock, region: Ireland } }', 'must be an AWS region'],
    ['providers: { m: { type: bedrock, region: eu-west-1, access_key_id: A } }', 'needs both'],
    ['providers: { m: { type: google, region: eu-west-1 } }', 'goes with `type: bedrock`'],
    ['providers: { m: { type: openai, headers: { "api key": x } } }', 'name of an HTTP header'],
    ['providers: { m: { type: openai } }\nagents: { a: { model: m/x, options: { tools: [] } } }', 'is set by tocsin'],
    ['mcp_servers: { a: { args: [x] } }', 'either a `command` or a `url`'],
    [`redact: { patterns: ["(${SECRET}"] }`, 'not an RE2'],
    ['ignore: ["{}"]', 'holds no matcher'],
    ['notifications: { escalated: { channel: log } }', 'did you mean "escalate"?'],
  ])('refuses %s', (text, message) => {
    const problems = problemsOf(() => load(text, { SECRET }));
    expect(problems).toEqual([expect.stringContaining(message)]);
    expect(problems[0]).not.toContain(SECRET);
  });
});

describe('tocsin check', () => {
  const main = resolve('dist/cli/main.js');
  const check = (...args) =>
    spawnSync(process.execPath, [main, 'check', ...args], { cwd: join(dir, 'site'), env: {}, encoding: 'utf8' });
  write('site/config/plugin.mjs', 'export const executors = { restart: async () => "done" };');
  write('site/bad/a.yaml', 'steps:\n  - { name: a, executor: restrat }');
  write(
    'site/pipelines/fix.yaml',
    `steps:
      - { name: ticket, executor: http, executor_config: { method: POST, url: "\${TRACKER}/new" } }
      - { name: ask, executor: human }
      - { name: fix, executor: restart }`,
  );

  test('lists side effects and unset variables, and needs no secret', () => {
    write('site/config/tocsin.yaml', 'plugins: [plugin.mjs]\nslack: { bot_token: "${BOT}" }');
    expect(check()).toMatchObject({
      status: 0,
      stdout: `fix (pipelines/fix.yaml)
  side effect ticket (http): NO approval guards it
    while firing: any alert of the incident
    unapproved: at most once in 600 s for the same request, and 10 an hour
  side effect fix (restart): guarded by ask
    while firing: any alert of the incident

Variables that are not set here: BOT, TRACKER

No problems; 1 pipeline is valid.
`,
    });
  });

  test('reports the config and the named pipelines together', () => {
    write('site/config/tocsin.yaml', 'plugins: [plugin.mjs]\nretention: 3');
    const { status, stdout } = check('bad', 'pipelines/fix.yaml', '--json');
    expect(status).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      ok: false,
      problems: [
        { file: 'config/tocsin.yaml', line: 2, column: 1, message: expect.stringContaining('"retention_days"') },
        { file: 'bad/a.yaml', line: 2, column: 26, message: expect.stringContaining('"restart"') },
      ],
      pipelines: [{ name: 'fix', side_effects: [{ approvals: [] }, { step: 'fix', approvals: ['ask'] }] }],
    });
  });
});
