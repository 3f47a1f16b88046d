// The built command in a company's network: a proxy with a password, and certificates from a CA of the company's own.
import { execFile } from 'node:child_process';
import { chmodSync, chownSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, jest, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { createAuthority, PROXY_PASSWORD, startProxy, startTlsFront } from '../support/company-network.js';
import { startGateway } from '../support/gateway.js';
import { startOpenClaw } from '../support/openclaw.js';
import { sqlOn, startPostgres } from '../support/postgres.js';
import { answer, startProvider, useTool } from '../support/provider.js';
import { scratch } from '../support/scratch.js';
import { createSite } from '../support/site.js';
import { startSlack } from '../support/slack.js';
import { startTarget } from '../support/target.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { use } from '../support/use.js';

jest.setTimeout(120_000);

let authority;
beforeAll(async () => (authority = await use(createAuthority())));

const step = (name, executor, executor_config) => ({ name, executor, executor_config });
const asks = (name, executor) => ({ ...step(name, executor, { agent: 'triage' }), prompt_template: 'Why?' });
const doctor = async (site, env) =>
  JSON.parse((await runCommand(['doctor', '--json'], { cwd: site.dir, env })).stdout).checks;
const faultsOf = (checks) => checks.filter(({ status }) => status !== 'ok');

/** An MCP server with one tool. */
function mcp({ method, body }) {
  if (method !== 'POST') return { status: 405 };
  const { id, method: asked, params } = JSON.parse(body);
  const result = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'logs', version: '1' },
    },
    'tools/list': { tools: [{ name: 'tail', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } }] },
    'tools/call': { content: [{ type: 'text', text: 'out of memory' }] },
  }[asked];
  const outcome = result ? { result } : { error: { code: -32601, message: 'no such method' } };
  return id === undefined ? { status: 202 } : { body: { jsonrpc: '2.0', id, ...outcome } };
}

/** Every kind of neighbour, each under a name that only the proxy knows. */
async function startCompany() {
  const neighbours = {
    slack: await use(startSlack({ channels: { incidents: {} } })),
    model: await use(startProvider(({ results }) => (results.length > 0 ? answer() : useTool('logs__tail')))),
    gateway: await use(startGateway()),
    openclaw: await use(startOpenClaw()),
    logs: await use(startTarget(mcp)),
    alertmanager: await use(startTarget(() => ({ status: 503 }))),
    ops: await use(startTarget()),
    pager: await use(startTarget()),
    traces: await use(startTarget()),
  };
  const hosts = Object.entries(neighbours).map(([name, { url }]) => [`${name}.corp.test`, url]);
  const proxy = await use(startProxy(authority, Object.fromEntries(hosts)));
  // Slack names its socket and its response URLs itself.
  neighbours.slack.url = 'https://slack.corp.test';
  const config = {
    slack: { ...neighbours.slack.socketConfig, api_url: 'https://slack.corp.test/api/' },
    approvals: { approvers: ['U0ANA'] },
    providers: { main: { type: 'anthropic', api_key: 'made-up-key', base_url: 'https://model.corp.test' } },
    mcp_servers: { logs: { url: 'https://logs.corp.test/mcp' } },
    agents: { triage: { model: 'main/some-model', tools: ['logs/tail'] } },
    executors: { gateway: { url: 'wss://gateway.corp.test/rpc' }, openclaw: { url: 'wss://openclaw.corp.test' } },
    alertmanager: { url: 'https://alertmanager.corp.test' },
    notifications: { complete: { channel: 'webhook', config: { url: 'https://pager.corp.test/{{ status }}' } } },
  };
  const steps = [
    asks('look', 'agent'),
    asks('second', 'gateway'),
    asks('third', 'openclaw'),
    { name: 'ask', executor: 'human', prompt_template: 'Restart?' },
    step('restart', 'http', { method: 'PATCH', url: 'https://{{ host }}/{{ labels.service }}' }),
  ];
  const pipelines = { fix: { trigger: {}, vars: { host: 'ops.corp.test' }, steps } };
  const env = { ...proxy.env, OTEL_EXPORTER_OTLP_ENDPOINT: 'https://traces.corp.test', OTEL_BSP_SCHEDULE_DELAY: '20' };
  return { ...neighbours, proxy, config, pipelines, env, names: hosts.map(([name]) => name) };
}

test('from alert to remedy, every connection goes through the proxy and trusts tls.ca_file', async () => {
  const { slack, ops, pager, traces, proxy, config, pipelines, env, names } = await startCompany();
  const files = { 'config/ca.pem': `\uFEFFOur CA\r\n${authority.ca.replaceAll('\n', '\r\n')}` };
  const site = await use(createSite({ config: { ...config, tls: { ca_file: 'ca.pem' } }, pipelines, files }));
  expect(faultsOf(await doctor(site, env))).toEqual([]);
  expect([ops.requests, pager.requests]).toEqual([[], []]);

  proxy.asked.length = 0;
  const tocsin = await use(startTocsin({ site, env }));
  const [{ run_id }] = await tocsin.send(group('g', [firing({ alertname: 'Down', service: 'cart' })]));
  expect(await slack.click(await slack.waitFor('Approval needed'), 'Approve', 'U0ANA')).toBe('You approved it.');
  expect(await tocsin.ended(run_id)).toMatchObject({ status: 'completed' });
  await until('the page and the traces', () => pager.requests.length > 0 && traces.requests.length > 0);
  expect(ops.requests).toMatchObject([{ method: 'PATCH', url: '/cart', headers: { host: 'ops.corp.test' } }]);
  expect(ops.requests[0].headers['proxy-authorization']).toBeUndefined();
  expect(new Set(proxy.asked)).toEqual(new Set(names.map((name) => `CONNECT ${name}:443`)));
});

test('without the CA, doctor names the cure for every one of them, and sends nothing', async () => {
  const { ops, config, pipelines, env } = await startCompany();
  const faults = faultsOf(await doctor(await use(createSite({ config, pipelines })), env));
  const hosts = ['ops', 'pager', 'model', 'alertmanager', 'traces'].map((name) => `host ${name}.corp.test`);
  expect(new Set(faults.map(({ check }) => check))).toEqual(
    new Set([...hosts, 'gateway', 'openclaw', 'agents', 'slack bot token']),
  );
  for (const { status, detail, cure } of faults)
    expect([status, `${detail} ${cure}`]).toEqual(['failed', expect.stringContaining('tls.ca_file')]);
  expect(ops.requests).toEqual([]);
});

test("the certificate of Slack's socket is judged apart from that of its API", async () => {
  const slack = await use(startSlack({ channels: { incidents: {} } }));
  slack.url = (await use(startTlsFront(authority, slack.url))).url;
  const site = await use(
    createSite({
      config: { slack: slack.socketConfig },
      pipelines: { p: { steps: [{ end: { status: 'stopped' } }] } },
    }),
  );
  expect(faultsOf(await doctor(site))).toMatchObject([
    { status: 'failed', cure: expect.stringContaining('tls.ca_file') },
  ]);
  const tocsin = await use(startTocsin({ site }));
  await until('the cure in the log', () => /the Slack socket cannot connect.*tls\.ca_file/.test(tocsin.output()));
  await tocsin.close();
});

test('a proxy that refuses, and a certificate for another name, are told apart; no password is shown', async () => {
  const ops = await use(startTarget());
  const proxy = await use(startProxy(authority, { 'ops.other.test': ops.url }, { tls: true }));
  const steps = ['ops.other.test', 'barred.corp.test'].map((host) => step(host, 'http', { url: `https://${host}/` }));
  const site = await use(createSite({ config: { tls: { ca_file: authority.caFile } }, pipelines: { p: { steps } } }));
  const about = async (env) => (await doctor(site, env)).filter(({ check }) => check.startsWith('host '));
  expect(await about(proxy.env)).toMatchObject([
    { status: 'failed', cure: expect.stringContaining('a host name that the certificate lists') },
    { status: 'failed', detail: expect.stringContaining('HTTP 403'), cure: expect.stringContaining('NO_PROXY') },
  ]);
  const refused = JSON.stringify(await about({ https_proxy: proxy.url.replace('tocsin:', 'nobody:') }));
  expect(refused).toMatch(/HTTP 407.*user and password/);
  expect(refused).not.toContain(PROXY_PASSWORD.slice(2));
});

test('plain HTTP is asked of the proxy by its whole URL, and loopback is reached directly', async () => {
  const [ops, model, gateway] = [await use(startTarget()), await use(startProvider()), await use(startGateway())];
  const hosts = { 'ops.corp.test': ops.url, 'model.corp.test': model.url, 'gateway.corp.test': gateway.url };
  const proxy = await use(startProxy(authority, hosts, { tunnels: ['gateway.corp.test:18780'] }));
  const config = {
    providers: { main: { type: 'anthropic', api_key: 'made-up-key', base_url: 'http://model.corp.test:8000' } },
    agents: { triage: { model: 'main/some-model' } },
    executors: { gateway: { url: 'ws://gateway.corp.test:18780/rpc', allow_plaintext: true } },
  };
  const reads = [step('far', 'http', { url: 'http://ops.corp.test/a?b=c' }), step('near', 'http', { url: ops.url })];
  const pipelines = { p: { steps: [...reads, asks('look', 'agent'), asks('second', 'gateway')] } };
  const site = await use(createSite({ config, pipelines, files: { 'alert.json': '{"labels":{"alertname":"A"}}' } }));
  const ran = await runCommand(['run', 'pipelines/p.yaml', '--alert', 'alert.json'], { cwd: site.dir, env: proxy.env });
  expect(ran).toMatchObject({ code: 0 });
  expect(proxy.asked).toEqual([
    'GET http://ops.corp.test/a?b=c',
    'POST http://model.corp.test:8000/v1/messages',
    'CONNECT gateway.corp.test:18780',
  ]);
});

test('a refused certificate means that nothing was sent, and a new CA in the file needs no restart', async () => {
  const [ops, other] = [await use(startTarget()), await use(createAuthority())];
  const { url } = await use(startTlsFront(authority, ops.url));
  const pipelines = {
    p: { trigger: {}, steps: [step('act', 'http', { method: 'POST', url: `${url}/{{ labels.alertname }}` })] },
  };
  const files = { 'config/ca.pem': other.ca };
  const tocsin = await use(startTocsin({ config: { tls: { ca_file: 'ca.pem' } }, pipelines, files }));
  const fire = async (alertname) =>
    tocsin.ended((await tocsin.send(group(alertname, [firing({ alertname })])))[0].run_id);
  expect((await fire('First')).steps).toMatchObject([
    { side_effect_outcome: 'failed', error: expect.stringContaining('tls.ca_file') },
  ]);
  tocsin.site.write('config/ca.pem', other.ca + authority.ca);
  expect(await fire('Second')).toMatchObject({ status: 'completed' });
  expect(ops.requests).toMatchObject([{ url: '/Second' }]);
});

test('the library follows the proxy, and tls.ca_file adds to NODE_EXTRA_CA_CERTS', async () => {
  const [ops, other] = [await use(startTarget()), await use(createAuthority())];
  const proxy = await use(startProxy(authority, { 'ops.corp.test': ops.url }));
  const { url } = await use(startTlsFront(other, ops.url));
  const steps = [step('far', 'http', { url: 'https://ops.corp.test/' }), step('near', 'http', { url })];
  const program = `const { runPipeline } = await import(${JSON.stringify(resolve('dist/index.js'))});
    const [definition, options] = JSON.parse(process.argv[1]);
    console.log((await runPipeline(definition, options)).status);`;
  const args = [
    '--input-type=module',
    '-e',
    program,
    JSON.stringify([{ steps }, { tls: { ca_file: authority.caFile } }]),
  ];
  const { stdout } = await promisify(execFile)(process.execPath, args, {
    env: { ...proxy.env, NODE_EXTRA_CA_CERTS: other.caFile },
  });
  expect([stdout, proxy.asked]).toEqual(['completed\n', ['CONNECT ops.corp.test:443']]);
});

test("sslmode=require checks PostgreSQL's certificate against tls.ca_file", async () => {
  const folder = await use(scratch({ 'server.pem': authority.cert, 'server.key': authority.key }));
  const [ssl_cert_file, ssl_key_file] = ['server.pem', 'server.key'].map((name) => join(folder.dir, name));
  const postgres = await use(startPostgres({ ssl_cert_file, ssl_key_file }));
  // The key must belong to the server's account.
  const [{ data_directory }] = await sqlOn(postgres.url, 'show data_directory');
  const { uid, gid } = statSync(data_directory);
  for (const path of [folder.dir, ssl_key_file]) chownSync(path, uid, gid);
  chmodSync(ssl_key_file, 0o600);
  await sqlOn(postgres.url, 'alter system set ssl = on');
  await postgres.stop();
  await postgres.start();

  const database = { url: `${postgres.createDatabase()}?sslmode=require` };
  const [finding] = (await doctor(await use(createSite({ config: { database } })))).filter(
    ({ check }) => check === 'database',
  );
  expect(finding).toMatchObject({ status: 'failed', cure: expect.stringContaining('tls.ca_file') });

  const pipelines = { p: { trigger: {}, steps: [{ end: { status: 'stopped' } }] } };
  const site = await use(createSite({ config: { database, tls: { ca_file: authority.caFile } }, pipelines }));
  expect(await doctor(site)).toContainEqual(expect.objectContaining({ check: 'database', status: 'ok' }));
  const tocsin = await use(startTocsin({ site }));
  const [{ run_id }] = await tocsin.send(group('g', [firing({ alertname: 'Down' })]));
  expect(await tocsin.ended(run_id)).toMatchObject({ status: 'stopped' });
  expect(tocsin.output()).not.toContain('SECURITY WARNING');
  await tocsin.close();
});
