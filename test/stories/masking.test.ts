import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { OPERATOR_TOKEN } from '../support/client.js';
import { startGateway } from '../support/gateway.js';
import { answer, startProvider, useTool } from '../support/provider.js';
import { createSite, sites } from '../support/site.js';
import { startSlack } from '../support/slack.js';
import { startTarget } from '../support/target.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { use } from '../support/use.js';

const http = (name, executor_config, more = {}) => ({ name, executor: 'http', executor_config, ...more });
const post = (name, url, config = {}, more = {}) => http(name, { method: 'POST', url, ...config }, more);
const ask = (more = {}) => ({ name: 'ask', executor: 'human', prompt_template: 'Go?', ...more });
const triage = (prompt_template) => ({
  name: 'triage',
  executor: 'agent',
  executor_config: { agent: 'sre' },
  prompt_template,
});
const byName = (pipelines) =>
  Object.fromEntries(
    Object.entries(pipelines).map(([alertname, steps]) => [alertname, { trigger: { match: { alertname } }, steps }]),
  );

function withAgent(provider, env) {
  return {
    providers: { main: { type: 'openai_compatible', base_url: provider.url } },
    agents: { sre: { model: 'main/local', tools: ['ops/logs'] } },
    mcp_servers: {
      ops: { command: process.execPath, args: [resolve('test/executors/agent/ops-server.mjs'), 'ops.log'], env },
    },
  };
}

async function fire(tocsin, labels, more = {}) {
  return (await tocsin.send(group(JSON.stringify(labels), [firing(labels, more)])))[0];
}

async function approve(tocsin) {
  const [approval] = await tocsin.pendingApprovals();
  await tocsin.post(`/api/approvals/${approval.id}`, { decision: 'approve' });
  return approval;
}

/** Every API reply and console page that speaks of the incident. */
async function pagesOf(tocsin, id) {
  const { runs, approvals } = await tocsin.get(`/api/incidents/${id}`);
  const paths = ['/incidents', '/runs', '/approvals', `/incidents/${id}`, '/status'].concat(
    runs.map((run) => `/runs/${run.id}`),
    approvals.map((approval) => `/approvals/${approval.id}`),
  );
  const body = new URLSearchParams({ token: OPERATOR_TOKEN });
  const signedIn = await fetch(`${tocsin.url}/sign-in`, { method: 'POST', redirect: 'manual', body });
  const headers = { cookie: signedIn.headers.get('set-cookie').split(';')[0] };
  const pages = await Promise.all(
    [...paths, '/', `/pipelines/${runs[0].pipeline}`].map((path) => tocsin.request('GET', path, { headers })),
  );
  expect(pages.filter(({ status }) => status !== 200)).toEqual([]);
  return {
    api: JSON.stringify(await Promise.all(paths.map((path) => tocsin.get(`/api${path}`)))),
    console: pages.map((page) => page.body).join(),
  };
}

function leaks(places, forms) {
  return Object.entries(places).flatMap(([place, text]) =>
    forms
      .filter((form) => text.includes(form))
      .map((form) => `${place}: ${text.slice(Math.max(0, text.indexOf(form) - 80), text.indexOf(form) + 40)}`),
  );
}

test('a variable that is no credential is masked nowhere, and changes no decision', async () => {
  const target = await use(startTarget());
  const provider = await use(startProvider(() => answer(0.9, 'It is live.', { env: 'production', in: 'platform' })));
  const deploy = (name) => post(name, `\${OPS_URL}/${name}`, { json: { stage: '${DEPLOY_STAGE}' } });
  const tocsin = await use(
    startTocsin({
      env: {
        DEPLOY_STAGE: 'production',
        AWS_PROFILE: 'platform',
        OPS_URL: target.url,
        PROMETHEUS_URL: 'http://prometheus.example:9090',
      },
      config: withAgent(provider, { AWS_PROFILE: '${AWS_PROFILE}', PROMETHEUS: '${PROMETHEUS_URL}' }),
      pipelines: byName({
        Label: [ask({ when: "labels.env == 'production' and labels.team == 'platform'" }), deploy('label')],
        Answer: [
          triage('What is wrong in {{ labels.env }}?'),
          ask({ when: "steps.triage.env == 'production' and steps.triage['in'] == 'platform'" }),
          deploy('answer'),
        ],
        Unused: [http('query', { url: '${PROMETHEUS_URL}/api/v1/query' })],
      }),
    }),
  );
  const generatorURL = 'http://prometheus.example:9090/graph?g0.expr=up';
  for (const [index, alertname] of ['Label', 'Answer'].entries()) {
    const labels = { alertname, env: 'production', team: 'platform' };
    const { id, run_id } = await fire(tocsin, labels, { generatorURL });
    await tocsin.pendingApprovals();
    expect(target.requests).toHaveLength(index);
    expect((await approve(tocsin)).previews[0].config).toMatchObject({ json: { stage: '${DEPLOY_STAGE}' } });
    expect((await tocsin.ended(run_id)).status).toBe('completed');
    expect((await tocsin.get(`/api/incidents/${id}`)).alerts).toMatchObject([
      { labels, links: { source: generatorURL } },
    ]);
  }
  expect(provider.requests[0].prompt).toContain('What is wrong in production?');
  expect(target.requests.map(({ url }) => url)).toEqual(['/label', '/answer']);
});

test('a password that equals a label decides as the label does, across a crash, and is shown nowhere', async () => {
  const [target, pager, slack] = await Promise.all([startTarget(), startTarget(), startSlack()].map(use));
  const provider = await use(
    startProvider(({ results }) =>
      results.length === 0
        ? useTool('ops__logs', { text: 'postgres is out of connections' })
        : answer(0.9, 'postgres is full', { database: 'postgres' }),
    ),
  );
  const config = { ...withAgent(provider, { DSN: '${DSN}' }), slack: slack.socketConfig, log: { level: 'debug' } };
  const steps = [
    triage('Why is {{ labels.service }} down?'),
    ask({ when: "labels.service == 'postgres' and steps.triage.database == 'postgres' and 'postgres' in summary" }),
    {
      fan_out: {
        name: 'each',
        over: "alerts | selectattr('labels.service', 'eq', 'postgres') | map(attribute='labels.service') | list",
        steps: [post('restart', '${OPS_URL}/restart/{{ item }}', { json: { why: '{{ steps.triage.summary }}' } })],
      },
    },
  ];
  const json = { text: '{{ step_summary }}', urgent: "{{ 'yes' if labels.service == 'postgres' else 'no' }}" };
  const webhook = (more) => ({ channel: 'webhook', config: { url: pager.url, ...more } });
  const tocsin = await use(
    startTocsin({
      env: { OPS_URL: target.url, DSN: 'pg://tocsin:postgres@db.example/tocsin' },
      config,
      pipelines: { fix: { trigger: {}, steps, notifications: { complete: [webhook(), webhook({ json })] } } },
    }),
  );
  const labels = { alertname: 'Down', service: 'postgres' };
  const { id, run_id } = await fire(tocsin, labels, { generatorURL: 'http://prometheus.example/graph?job=postgres' });
  await slack.waitFor('Approval needed');
  const waiting = await pagesOf(tocsin, id);
  const firstLog = tocsin.output();
  await tocsin.kill();
  await tocsin.start();
  expect(target.requests).toEqual([]);

  await approve(tocsin);
  expect((await tocsin.ended(run_id)).status).toBe('completed');
  expect(target.requests).toMatchObject([{ url: '/restart/postgres', body: '{"why":"postgres is full"}' }]);
  await until('both webhooks', () => pager.requests.length === 2);
  await slack.waitFor('Completed');
  expect(pager.requests.map(({ body }) => JSON.parse(body))).toMatchObject([
    { labels: { service: '[redacted]' } },
    { urgent: 'yes' },
  ]);
  const places = {
    ...(await pagesOf(tocsin, id)),
    waiting: JSON.stringify(waiting),
    slack: JSON.stringify(slack.calls),
    pager: JSON.stringify(pager.requests),
    log: firstLog + tocsin.output(),
    model: JSON.stringify(provider.requests.map(({ prompt, results }) => [prompt, results])),
  };
  expect(places.console).toContain('[redacted] is full');
  expect(leaks(places, ['postgres'])).toEqual([]);
});

test('no form of a credential that comes back is shown, sent to a model or stored', async () => {
  const [bearer, password, key, hook] = ['b3arer-t0ken-41', 'p@ss/w0rd"&<9>', 'fr0m-a-f1le-77', 'Xk2mQ9vLp4Rt7Wz1'];
  const basic = btoa(`bot:${password}`);
  const echo = ({ url, headers, body }) => ({ url, token: headers.authorization?.split(' ')[1], headers, body });
  const target = await use(startTarget((request) => ({ body: { ...echo(request), password } })));
  const [slack, provider] = await Promise.all([startSlack(), startProvider()].map(use));
  const { host } = new URL(target.url);
  const steps = [
    http('bearer', { url: `${target.url}/a`, headers: { authorization: '${HEADER}' } }),
    http('basic', { url: '${STATUS_URL}/b', query: { copy: '${FILE_KEY}' } }),
    triage('{{ steps }} {{ steps | tojson }} {{ steps.basic.body.password | urlencode }} {{ labels }} {{ summary }}'),
    ask(),
    post('chat', '${CHAT_WEBHOOK}', { headers: { 'x-api-key': '${SHORT}' } }),
  ];
  const tocsin = await use(
    startTocsin({
      env: {
        HEADER: `Bearer ${bearer}`,
        STATUS_URL: `http://bot:${encodeURIComponent(password)}@${host}`,
        FILE_KEY: `${key}\n`,
        CHAT_WEBHOOK: `${target.url}/services/T01/${hook}`,
        SHORT: 'zq7xk',
      },
      config: { ...withAgent(provider, {}), slack: slack.socketConfig, log: { level: 'debug' } },
      pipelines: { fix: { trigger: {}, steps } },
    }),
  );
  const annotations = { summary: `rejected ${bearer}, ${key} and ${password}` };
  const { id, run_id } = await fire(tocsin, { alertname: 'Down' }, { annotations });
  await slack.waitFor('Approval needed');
  expect((await approve(tocsin)).previews).toMatchObject([{ host, config: { url: `${target.url}/[redacted]` } }]);
  expect((await tocsin.ended(run_id)).status).toBe('completed');
  expect(target.requests).toMatchObject([
    { headers: { authorization: `Bearer ${bearer}` } },
    { headers: { authorization: `Basic ${basic}` }, url: `/b?copy=${key}%0A` },
    { headers: { 'x-api-key': 'zq7xk' }, url: `/services/T01/${hook}` },
  ]);

  await slack.waitFor('Completed');
  const places = { ...(await pagesOf(tocsin, id)), slack: JSON.stringify(slack.calls), log: tocsin.output() };
  places.model = JSON.stringify(provider.requests.map(({ body }) => body));
  expect(leaks({ api: places.api, slack: places.slack }, ['zq7xk"'])).toEqual([]);
  if (!sites.newDatabase) {
    const data = join(tocsin.site.dir, 'data');
    places.disk = readdirSync(data)
      .map((name) => readFileSync(join(data, name), 'latin1'))
      .join();
    expect(places.disk).toContain('rejected [redacted]');
  }
  expect(leaks(places, [bearer, 'w0rd', basic.slice(8, -4), key, hook])).toEqual([]);
});

test('what looks like a credential in a reply or a tool result is sent on as it is, and shown nowhere', async () => {
  const [token, short, logged, held, refused] = [
    't0k$en-4Fq9z',
    'hunter2',
    'l0gged-Zx81q',
    'h3ld-Pw77xq',
    'r3fus-Kk2q',
  ];
  const login = { db: { password: short }, session: { token } };
  const replies = { '/login': { body: login }, '/broken': { status: 500, body: { api_key: refused } } };
  const target = await use(startTarget(({ url }) => replies[url] ?? {}));
  const [pager, slack] = await Promise.all([startTarget(), startSlack()].map(use));
  const gateway = await use(
    startGateway({
      answer(call) {
        call.tool('env', {}, `PORT=80\nDB_PASSWORD=${logged}`);
        return { confidence: 0.9, summary: `It signs in with ${logged}`, quotes: [`DB_PASSWORD=${logged}`] };
      },
    }),
  );
  const manifest = `replicas: 1\nclient_secret: ${held}`;
  const provider = await use(
    startProvider(
      ({ results }) =>
        [useTool('ops__logs', { text: btoa(manifest), then: 'decode' }), useTool('ops__restart', { text: results[0] })][
          results.length
        ] ?? answer(0.9, `I kept ${held}`),
    ),
  );
  const fetched = '{{ steps.login.body.session.token }}';
  const said = `${fetched} {{ steps.login.body }} {{ steps.look.summary }}`;
  const steps = [
    http('login', { url: `${target.url}/login` }),
    http('broken', { url: `${target.url}/broken` }, { on_error: 'continue', max_retries: 0 }),
    { ...triage('Look at {{ steps.login.body }}'), name: 'look', executor: 'gateway' },
    ask({ prompt_template: said, when: 'steps.login.body.db.password | length > 3' }),
    post('send', `${target.url}/send`, {
      headers: { 'x-session': fetched },
      json: { was: '{{ steps.login.body | tojson }}' },
    }),
    ask({ name: 'again' }),
    { ...triage('Restart it.'), name: 'fix', side_effect: true },
    { end: { name: 'over', status: 'escalated', reason: `${said} {{ steps.fix.summary }}` } },
  ];
  const page = {
    url: pager.url,
    query: { message: '{{ steps.look.summary }}' },
    headers: { 'x-session': `id ${fetched}`, title: '{{ steps.look.summary }}' },
    json: { key: fetched, text: '{{ steps }}' },
  };
  const escalate = [
    { channel: 'slack', template: `Over: ${said}` },
    { channel: 'webhook', config: page },
  ];
  const config = { ...withAgent(provider, {}), slack: slack.socketConfig, log: { level: 'debug' } };
  config.agents.sre.write_tools = ['ops/restart'];
  const tocsin = await use(
    startTocsin({
      config: { ...config, executors: { gateway: { url: gateway.url, read_only_agents: '*' } } },
      pipelines: { fix: { trigger: {}, steps, notifications: { escalate } } },
    }),
  );
  const { id, run_id } = await fire(tocsin, { alertname: 'Down' });
  await slack.waitFor('Approval needed');
  const waiting = JSON.stringify(await pagesOf(tocsin, id));
  const firstLog = tocsin.output();
  await tocsin.kill();
  await tocsin.start();
  await approve(tocsin);
  await approve(tocsin);

  const run = await tocsin.ended(run_id);
  expect(run.ended_by).toMatchObject({ step: 'over', action: 'escalate' });
  expect(target.requests.at(-1)).toMatchObject({
    headers: { 'x-session': token },
    body: JSON.stringify({ was: login }),
  });
  expect(provider.requests.at(-1).results).toEqual([manifest, manifest]);
  await slack.waitFor('Over:');
  const { url, headers, body } = await until('the page', () => pager.requests[0]);
  expect([headers['x-session'], JSON.parse(body).key]).toEqual([`id ${token}`, token]);
  const command = async (...args) => JSON.stringify(await runCommand([...args, '--config', tocsin.site.configFile]));
  const places = {
    ...(await pagesOf(tocsin, id)),
    waiting,
    slack: JSON.stringify(slack.calls),
    pager: JSON.stringify([JSON.parse(body).text, url, headers.title]),
    log: firstLog + tocsin.output(),
    audit: JSON.stringify(await tocsin.get('/api/audit')),
    report: (await tocsin.request('GET', `/api/incidents/${id}/report`, { token: OPERATOR_TOKEN })).body,
    export: await command('export', run_id),
  };
  expect(leaks(places, ['4Fq9z', short, logged, held, refused])).toEqual([]);
  for (const place of ['console', 'slack', 'pager', 'report', 'export']) expect(places[place]).toContain('It signs in');
  expect(await command('replay', join(tocsin.site.dir, 'pipelines/fix.yaml'))).toContain('same');
});

test('a test of what redact hides fails the run and calls people, whatever on_error says', async () => {
  const [target, slack] = await Promise.all([startTarget(), startSlack()].map(use));
  const read = (more = {}) => http('read', { url: `${target.url}/read` }, { on_error: 'continue', ...more });
  const act = (more) => post('act', `${target.url}/act`, {}, more);
  const testing = {
    Approval: [ask({ when: "labels.customer == 'acme'" }), act()],
    Tolerated: [read({ when: "labels.customer.startswith('ac')" })],
    Route: [{ route: { name: 'by', on: 'labels.customer', cases: { acme: [ask()] }, default: [act()] } }],
    Items: [
      {
        fan_out: { name: 'each', over: "alerts | selectattr('labels.customer', 'eq', 'acme') | list", steps: [read()] },
      },
    ],
    Guardrail: [read({ guardrail: { expect: "labels.customer == 'acme'" } })],
    Asking: [ask({ executor_config: { while_firing: { customer: 'acme' } } }), act()],
    Acting: [act({ while_firing: { customer: 'acme' } })],
  };
  const carrying = [{ fan_out: { name: 'each', over: 'alerts', steps: [read({ when: 'item.labels.customer' })] } }];
  const tocsin = await use(
    startTocsin({
      config: { redact: { labels: ['customer'] }, slack: { ...slack.config, mention: ['U0ONCALL'] } },
      pipelines: { ...byName(testing), carry: { trigger: { match: { customer: 'globex' } }, steps: carrying } },
    }),
  );
  for (const alertname of Object.keys(testing)) {
    const run = await tocsin.ended((await fire(tocsin, { alertname, customer: 'acme' })).run_id);
    expect([alertname, run.ended_by]).toMatchObject([
      alertname,
      { action: 'fail', reason: expect.stringContaining('was masked as [redacted]') },
    ]);
  }
  expect((await slack.waitFor('Failed: Tolerated')).notified).toEqual(['U0ONCALL']);
  expect(target.requests.filter(({ method }) => method === 'POST')).toEqual([]);

  const { run_id } = await fire(tocsin, { alertname: 'Other', customer: 'globex' });
  expect(await tocsin.ended(run_id)).toMatchObject({
    pipeline: 'carry',
    step_statuses: { 'each/0/read': 'completed' },
  });
});

test('the commands decide by the real label, print no credential, and do not route by a mask', async () => {
  const target = await use(startTarget());
  const probe = http('probe', { url: `${target.url}/{{ labels.env }}`, headers: { 'x-token': '${KEY}' } });
  const site = await use(
    createSite({
      pipelines: {
        live: { trigger: { match: { env: 'staging' } }, steps: [{ ...probe, when: "labels.env == 'production'" }] },
      },
      files: { 'alert.yaml': 'labels: { alertname: Down, env: production }' },
    }),
  );
  const run = (...args) => runCommand(args, { cwd: site.dir, env: { KEY: 'production' } });
  const results = await Promise.all([
    run('run', 'pipelines/live.yaml', '--alert', 'alert.yaml', '--json'),
    run('route', '--alert', 'alert.yaml'),
    run('route', 'env=[redacted]'),
  ]);
  expect(target.requests).toMatchObject([{ url: '/production' }]);
  expect(results[1].stdout).toContain('env is "[redacted]"');
  expect(results[2]).toMatchObject({ code: 2, stderr: expect.stringContaining('tests a label that was masked') });
  expect(JSON.stringify(results)).not.toContain('production');
});
