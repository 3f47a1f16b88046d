// Tool steps in the built server: what reaches the card, and which cluster is asked.
import { expect, test } from '@jest/globals';
import { firing, group, resolved } from '../support/alerts.js';
import { OPERATOR_TOKEN } from '../support/client.js';
import { app, crashing, node } from '../support/kubernetes-objects.js';
import { kubeconfigOf, startKubernetes } from '../support/kubernetes.js';
import { answer, startProvider, useTool } from '../support/provider.js';
import { startSlack } from '../support/slack.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { use } from '../support/use.js';

const tool = (name, tool, input, more = {}) => ({ name, executor: 'tool', executor_config: { tool, input }, ...more });
const INSPECT = tool('look', 'kubernetes/inspect', { namespace: '{{ labels.namespace }}' });
const ASK_AGENT = {
  name: 'think',
  executor: 'agent',
  executor_config: { agent: 'triage' },
  prompt_template: 'What is wrong in {{ labels.namespace }}?',
};
const restartOf = (labels) =>
  tool('restart', 'kubernetes/restart', { namespace: `{{ ${labels}.namespace }}`, workload: `{{ ${labels}.app }}` });
const on = (alertname, ...steps) => ({ trigger: { match: { alertname } }, steps });
const labelsOf = (alertname, cluster) => ({ alertname, namespace: 'shop', app: 'cart', ...(cluster && { cluster }) });

const startCluster = (log) =>
  use(
    startKubernetes({ objects: [node('node-1'), ...app('cart', { pods: [crashing()] })], logs: { 'cart-r2-0': log } }),
  );
const patches = ({ requests }) => requests.filter(({ method }) => method === 'PATCH').length;

test('the card and the page show the evidence, as text and masked, while every agent is still busy', async () => {
  const slack = await use(startSlack());
  const cluster = await startCluster('panic: <!channel> <b>refused</b> DB_PASSWORD=hunter2\n');
  const model = await use(startProvider(() => 'hang'));
  const logs = { tool: 'kubernetes/logs', input: { namespace: 'shop', workload: 'cart' } };
  const tocsin = await use(
    startTocsin({
      pipelines: {
        busy: on('Busy', ASK_AGENT),
        crash: on('Crash', INSPECT, { name: 'logs', executor: 'tool', executor_config: logs }, ASK_AGENT),
      },
      config: {
        ...model.config,
        slack: slack.config,
        sources: { kubernetes: { kubeconfig: cluster.kubeconfig } },
        runs: { max_concurrency: 4 },
      },
    }),
  );
  for (let n = 0; n < 8; n++) await tocsin.send(group(`busy-${n}`, [firing({ alertname: 'Busy', n: `${n}` })]));
  await until('the model to be asked', () => model.requests.length >= 3);
  const [{ id }] = await tocsin.send(group('crash', [firing(labelsOf('Crash'))]));

  const card = await until('evidence on a card', () => slack.cards.find(({ body }) => body.includes('panic')));
  expect(card.body).toContain('Deployment cart');
  expect(card.body).toContain('&lt;!channel&gt; &lt;b&gt;refused&lt;/b&gt; DB_PASSWORD=[redacted]');
  const body = new URLSearchParams({ token: OPERATOR_TOKEN });
  const signedIn = await fetch(`${tocsin.url}/sign-in`, { method: 'POST', redirect: 'manual', body });
  const headers = { cookie: signedIn.headers.get('set-cookie').split(';')[0] };
  const { body: page } = await tocsin.request('GET', `/incidents/${id}`, { headers });
  expect(page).toMatch(/id="evidence"[^]*Deployment cart[^]*&lt;b&gt;refused/);
  expect(JSON.stringify([slack.messages, page, model.requests])).not.toContain('hunter2');
}, 60_000);

test("an outage's card keeps each incident's evidence and runbook", async () => {
  const [cluster, slack] = await Promise.all([startCluster('panic: refused DB_PASSWORD=hunter2\n'), use(startSlack())]);
  const tocsin = await use(
    startTocsin({
      pipelines: { crash: on('Crash', INSPECT) },
      config: {
        slack: slack.config,
        sources: { kubernetes: { kubeconfig: cluster.kubeconfig } },
        correlate: { by: ['namespace'] },
      },
    }),
  );
  await tocsin.send(group('slow', [firing(labelsOf('Slow'))]));
  const annotations = { runbook_url: 'https://wiki.example/crash' };
  await tocsin.send(group('crash', [firing(labelsOf('Crash'), { annotations })]));
  const card = await slack.waitFor(/an outage\* of 2[^]*Deployment cart[^]*panic: refused DB_PASSWORD=\[redacted]/);
  expect(card.body).toContain('<https://wiki.example/crash|Runbook (wiki.example)>');
}, 60_000);

async function twoClusters(pipelines, script = () => answer()) {
  const [eu, us] = await Promise.all(['eu', 'us'].map((name) => startCluster(`FATAL ${name} is out of disk\n`)));
  const model = await use(startProvider(script));
  const kubernetes = [
    { name: 'Frankfurt', kubeconfig: eu.kubeconfig, matchers: ['cluster="eu"'] },
    { kubeconfig: us.kubeconfig, matchers: ['cluster="us"'] },
  ];
  const agents = { triage: { ...model.config.agents.triage, tools: ['kubernetes/*'], write_tools: ['kubernetes/*'] } };
  const tocsin = await use(startTocsin({ pipelines, config: { ...model.config, agents, sources: { kubernetes } } }));
  const send = (alertname, ...clusters) =>
    tocsin.send(
      group(
        alertname + clusters,
        clusters.map((cluster) => firing(labelsOf(alertname, cluster))),
      ),
    );
  const run = async (...args) => tocsin.ended((await send(...args))[0].run_id);
  return { eu, us, model, tocsin, send, run };
}

test('each alert is answered from its own cluster, or from none', async () => {
  const each = (over, namespace) => ({ fan_out: { over, ...tool('each', 'kubernetes/inspect', { namespace }) } });
  const { eu, us, model, tocsin, run } = await twoClusters(
    {
      one: on('One', INSPECT),
      alerts: on('Alerts', each('alerts', '{{ item.labels.namespace }}')),
      names: on('Names', each("alerts | map(attribute='labels.cluster') | sort | list", 'shop')),
      listed: on('Listed', each([{ cluster: 'us' }], 'shop')),
      both: on('Both', tool('look', 'kubernetes/inspect', { namespace: '{{ alerts[1].labels.namespace }}' })),
      agent: on('Agent', ASK_AGENT),
    },
    ({ tools, results }) =>
      tools.length && !results.length ? useTool('kubernetes__inspect', { namespace: 'shop' }) : answer(),
  );
  const seen = ({ steps }) =>
    steps.flatMap(({ tool_calls = [] }) => tool_calls.map(({ result }) => /FATAL (\w+)/.exec(result)[1]));

  expect((await run('One', 'asia')).ended_by.reason).toBe(
    'the matchers of sources.kubernetes fit no alert with cluster=asia',
  );
  expect((await run('One', '')).status).toBe('failed');
  expect((await run('Both', 'eu', 'us')).ended_by.reason).toContain("serves all of this step's alerts");
  expect((await run('Listed', 'eu')).ended_by.reason).toContain("serves all of this step's alerts");
  expect((await run('Agent', 'asia')).status).toBe('completed');
  expect([eu.requests, us.requests, model.requests[0].tools]).toEqual([[], [], []]);

  expect(seen(await run('One', 'us'))).toEqual(['us']);
  expect(seen(await run('Agent', 'us'))).toEqual(['us']);
  expect(model.requests.at(-1).tools).not.toContain('kubernetes__restart');
  expect(seen(await run('Names', 'us', 'eu'))).toEqual(['eu', 'us']);
  const fanned = await run('Alerts', 'us', 'eu');
  expect(seen(fanned)).toEqual(fanned.steps.flatMap(({ item }) => item?.labels.cluster ?? []));

  const byHand = await tocsin.post('/api/runs', { pipeline: 'one', labels: labelsOf('One', 'eu') });
  expect(seen(await tocsin.ended(byHand.body.run_id ?? byHand.body.id))).toEqual(['eu']);
}, 60_000);

test("an approval shows each cluster, and a namesake's alert keeps no action alive", async () => {
  const ask = { name: 'ask', executor: 'human', prompt_template: 'Restart?' };
  const restartEach = { fan_out: { over: 'alerts', ...restartOf('item.labels') } };
  const { eu, us, tocsin, send, run } = await twoClusters({
    asked: on('Asked', ask, restartEach),
    unasked: on('Unasked', restartEach),
    agent: on('Agent', ask, { ...ASK_AGENT, side_effect: true }),
  });
  const [{ run_id }] = await send('Asked', 'eu', 'us');
  const [{ id, previews }] = await tocsin.pendingApprovals();
  expect(previews.map(({ host }) => host).sort()).toEqual([
    `Frankfurt, cluster=eu (context test, ${eu.url})`,
    `cluster=us (context test, ${us.url})`,
  ]);
  expect(previews[0].config).toEqual({ tool: 'kubernetes/restart', input: { namespace: 'shop', workload: 'cart' } });
  await tocsin.send(group('Askedeu,us', [resolved(labelsOf('Asked', 'eu')), firing(labelsOf('Asked', 'us'))]));
  await tocsin.post(`/api/approvals/${id}`, { decision: 'approve' });
  await tocsin.ended(run_id);
  expect([patches(eu), patches(us)]).toEqual([0, 1]);

  // The cooldown that this began holds for that cluster alone.
  expect((await run('Unasked', 'us')).status).toBe('escalated');
  expect((await run('Unasked', 'eu')).status).toBe('completed');
  expect([patches(eu), patches(us)]).toEqual([1, 1]);

  await send('Agent', 'us');
  expect((await tocsin.pendingApprovals())[0].previews[0].host).toContain(us.url);
}, 60_000);

test('a source with no matchers is read for any alert, and changed for none that names a cluster', async () => {
  const [cluster, slack] = await Promise.all([startCluster('FATAL\n'), use(startSlack())]);
  const tocsin = await use(
    startTocsin({
      pipelines: {
        asked: on('Asked', INSPECT, { name: 'ask', executor: 'human' }, restartOf('labels')),
        unasked: on('Unasked', restartOf('labels')),
      },
      config: { slack: slack.config, sources: { kubernetes: { kubeconfig: cluster.kubeconfig } } },
    }),
  );
  const run = async (...args) =>
    tocsin.ended((await tocsin.send(group(`${args}`, [firing(labelsOf(...args))])))[0].run_id);
  const refusal = 'the alert is from cluster=eu, and sources.kubernetes has no matchers';
  await until('the client to load before any alert', () => tocsin.output().includes('the sources are loaded'));
  const asked = await run('Asked', 'eu');
  expect(asked.steps[0].output.text).toContain(`This may be about another cluster: ${refusal}`);
  await slack.waitFor('(kubernetes/inspect, not known to be cluster=eu)');
  expect(asked).toMatchObject({
    step_statuses: { look: 'completed' },
    ended_by: { reason: expect.stringContaining(refusal) },
  });
  expect((await run('Unasked', 'eu')).ended_by.reason).toContain(refusal);
  expect([await tocsin.all('approvals'), patches(cluster)]).toEqual([[], 0]);
  expect((await run('Unasked')).status).toBe('completed');
  expect(patches(cluster)).toBe(1);
}, 60_000);

test('an approved action is not sent once the kubeconfig leads to another cluster', async () => {
  const [shown, other] = await Promise.all([startCluster(''), startCluster('')]);
  const tocsin = await use(
    startTocsin({
      pipelines: { asked: on('Asked', INSPECT, { name: 'ask', executor: 'human' }, restartOf('labels')) },
      config: { sources: { kubernetes: { kubeconfig: shown.kubeconfig } } },
    }),
  );
  const [{ run_id }] = await tocsin.send(group('asked', [firing(labelsOf('Asked'))]));
  const [{ id }] = await tocsin.pendingApprovals();
  await tocsin.kill();
  shown.write('kubeconfig', kubeconfigOf({ server: other.url, 'insecure-skip-tls-verify': true }));
  await tocsin.start();
  await tocsin.post(`/api/approvals/${id}`, { decision: 'approve' });
  expect(await tocsin.ended(run_id)).toMatchObject({ status: 'escalated', ended_by: { step: 'restart' } });
  expect([patches(shown), other.requests]).toEqual([0, []]);
}, 60_000);
