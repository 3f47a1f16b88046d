import { resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { VirtualClock } from '../../src/base/virtual-clock.js';
import { firing, group } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { startGateway } from '../support/gateway.js';
import { app, crashing, node } from '../support/kubernetes-objects.js';
import { startKubernetes } from '../support/kubernetes.js';
import { answer, startProvider, useTool } from '../support/provider.js';
import { createSite } from '../support/site.js';
import { startSlack } from '../support/slack.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

/** The gateway's calls have 20 tokens in and 10 out, so each costs $0.40. */
const prices = { 'test/scripted': { input: 10_000, output: 20_000 } };
const think = { name: 'think', executor: 'gateway', executor_config: { agent: 'sre' }, prompt_template: 'Why?' };
const priced = (total) => ({ total, priced: total, unpriced: [] });
const alert = (alertname, severity = 'warning') => firing({ alertname, severity, namespace: 'shop' });
const send = async (tocsin, name, alerts = [alert(name)]) => (await tocsin.send(group(name, alerts)))[0];

test('past the daily budget only critical alerts get agents, through a crash, and people are called once', async () => {
  const [slack, gateway] = [await use(startSlack()), await use(startGateway())];
  const objects = [node('node-1'), ...app('cart', { pods: [crashing()] })];
  const cluster = await use(startKubernetes({ objects, logs: { 'cart-r2-0': 'panic: no database\n' } }));
  const look = {
    name: 'look',
    executor: 'tool',
    executor_config: { tool: 'kubernetes/inspect', input: { namespace: 'shop' } },
  };
  const config = {
    prices,
    budget: { daily_cost: 1 },
    slack: { ...slack.config, mention: ['U0ANA'] },
    executors: { gateway: { url: gateway.url, max_concurrency: 1 } },
    sources: { kubernetes: { kubeconfig: cluster.kubeconfig } },
  };
  const pipelines = { all: { trigger: {}, slack: { quiet: true }, steps: [look, think] } };
  const tocsin = await use(startTocsin({ config, pipelines }));

  const storm = await Promise.all(['A', 'B', 'C', 'D', 'E'].map((name) => send(tocsin, name)));
  const runs = await Promise.all(storm.map(({ run_id }) => tocsin.ended(run_id)));
  expect(runs.map(({ status, cost }) => `${status} ${cost?.total}`).sort()).toEqual([
    ...Array(3).fill('completed 0.4'),
    ...Array(2).fill('escalated undefined'),
  ]);
  await slack.waitFor('already called about this limit');
  await until('the call', () => slack.messages.some(({ notified }) => notified.length > 0));

  await tocsin.kill();
  await tocsin.start();
  const later = await tocsin.ended((await send(tocsin, 'Later')).run_id);
  expect(later.ended_by.reason).toMatch(/^the daily budget of \$1\.00 is spent/);
  expect((await slack.waitFor('Escalated: Later')).body).toContain('panic: no database');
  expect(slack.messages.filter(({ notified }) => notified.length > 0)).toHaveLength(1);
  expect(gateway.count).toBe(3);

  const risen = await send(tocsin, 'Later', [alert('Later'), alert('Worse', 'critical')]);
  expect(await tocsin.ended(risen.run_id)).toMatchObject({ status: 'completed', cost: priced(0.4) });
  const { total, daily_budget } = await tocsin.get('/api/report');
  expect([total.cost, total.priced_runs, daily_budget]).toEqual([priced(1.6), 4, { limit: 1, spent_today: 1.6 }]);
  const { body: metrics } = await tocsin.request('GET', '/metrics');
  expect(metrics).toContain('tocsin_cost_dollars_total{pipeline="all",step="think"} 0.4\n');
  expect(metrics).toContain('tocsin_cost_today_dollars 1.6\n');
}, 120_000);

test("a new day has a new budget, and the report has each day's cost, marks and waits", async () => {
  const gateway = await use(startGateway());
  const clock = new VirtualClock(Date.parse('2027-03-01T23:00:00Z'));
  const other = { ...think, executor_config: { agent: 'sre', model: 'new' } };
  const ask = { name: 'ok', executor: 'human', prompt_template: 'Go?' };
  const service = await use(
    startService({
      clock,
      config: { prices, budget: { daily_cost: 0.4 }, executors: { gateway: { url: gateway.url } } },
      pipelines: { all: { trigger: {}, steps: [think] }, asking: { steps: [other, ask] } },
    }),
  );
  const ended = async (name) => service.ended((await send(service, name)).run_id);
  const first = await ended('A');
  await service.post(`/api/runs/${first.id}/marks`, { verdict: 'right' });
  // With no Slack there is no card, so each such alert escalates by itself.
  for (const name of ['B', 'C']) expect((await ended(name)).status).toBe('escalated');
  expect(service.logged.filter(({ kind }) => kind === 'escalation')).toHaveLength(2);
  await clock.advance(600_000);
  await service.post(`/api/incidents/${first.incident_id}/acknowledge`);

  await clock.advance(3_000_000);
  await service.post('/api/runs', { pipeline: 'asking' });
  const [approval] = await service.pendingApprovals();
  await clock.advance(90_000);
  await service.post(`/api/approvals/${approval.id}`, { decision: 'approve' });
  expect((await ended('D')).status).toBe('completed');

  expect((await service.get('/api/report?from=2027-03-01&to=2027-03-01')).pipelines).toMatchObject([
    { marked_runs: { right: 1, wrong: 0 }, cost: priced(0.4), acknowledgements: { count: 1, mean_seconds: 600 } },
    { pipeline: 'asking', cost: priced(0), decisions: { count: 0, mean_seconds: null } },
  ]);
  expect((await service.get('/api/report')).total).toMatchObject({
    cost: { total: null, priced: 0.8, unpriced: ['test/new'] },
    decisions: { count: 1, mean_seconds: 90 },
  });
  expect(service.logged.filter(({ message }) => message.includes('does not count'))).toHaveLength(1);
  for (const query of ['from=2027-03-03', 'from=2027-02-30', 'to=yesterday']) {
    await expect(service.get(`/api/report?${query}`)).rejects.toThrow(/answered 400/);
  }
}, 120_000);

test('`run` gives the cost, max_cost cuts a long investigation short, and `check` knows of a missing price', async () => {
  let turn = 0;
  const provider = await use(
    startProvider(({ results, tools }) =>
      tools.length > 0 && results.length < 15 ? useTool(tools[0], { text: `line ${turn++}`, times: 1 }) : answer(),
    ),
  );
  const ops = { command: process.execPath, args: [resolve('test/executors/agent/ops-server.mjs'), 'ops.log'] };
  const within = (more) => ({
    budget: { max_cost: 0.5 },
    steps: [{ ...think, executor: 'agent', executor_config: { agent: 'sre', ...more } }],
  });
  const site = createSite({
    config: {
      providers: { own: { type: 'openai_compatible', base_url: provider.url } },
      agents: { sre: { model: 'own/big', tools: ['ops/logs'] } },
      mcp_servers: { ops },
      // A turn has 20 tokens out, and so costs $0.20.
      prices: { big: { input: 0, output: 10_000 } },
    },
    pipelines: { long: within(), other: within({ model: 'new' }) },
  });
  await use({ close: site.remove });
  const input = JSON.stringify(group('g', [alert('A')]));
  const { stdout } = await runCommand(['run', 'pipelines/long.yaml', '--alert', '-'], { cwd: site.dir, input });
  expect(stdout).toContain('the run has passed its budget of $0.50');
  expect(stdout).toContain('The last deploy broke it.');
  expect(stdout).toContain('Cost: $0.80\n');

  const { warnings } = JSON.parse((await runCommand(['check', '--json'], { cwd: site.dir })).stdout);
  expect(warnings).toEqual([expect.stringMatching(/^budget\.max_cost of other needs a price for own\/new, or/)]);

  const sure = { confidence: 0.9, summary: 'A bad deploy.' };
  const testOf = (think, status) => ({
    name: JSON.stringify(think),
    pipeline: 'long',
    alert: { labels: { alertname: 'A' } },
    script: { think },
    expect: { status },
  });
  const tests = [
    testOf({ answer: sure }, 'completed'),
    testOf({ answer: sure, cost: 0.6 }, 'escalated'),
    testOf({ answer: sure, cost: 'unpriced' }, 'escalated'),
    testOf({ denied: 'over_daily_cost' }, 'escalated'),
  ];
  site.write('pipelines/long.test.yaml', JSON.stringify({ tests }));
  expect((await runCommand(['test'], { cwd: site.dir })).stdout).toContain('4 tests passed');
}, 120_000);
