// Kubernetes writes in the built server, when the workload changes while their approval waits.
import { beforeAll, expect, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { app, merged } from '../support/kubernetes-objects.js';
import { refuse, startKubernetes } from '../support/kubernetes.js';
import { startTocsin } from '../support/tocsin.js';
import { use } from '../support/use.js';

const write = (tool, input = {}, more = {}) => ({
  name: tool,
  executor: 'tool',
  executor_config: { tool: `kubernetes/${tool}`, input: { namespace: 'shop', workload: 'cart', ...input } },
  ...more,
});
const STEPS = {
  restart: [write('restart', {}, { on_error: 'continue' })],
  rollback: [write('rollback')],
  up: [write('scale', { replicas: 4 })],
  bounce: [write('scale', { replicas: 0 }, { name: 'down' }), write('scale', { replicas: 2 })],
  unused: [write('restart', {}, { when: 'step_statuses.ask == "failed"' }), write('scale', { replicas: 4 })],
};
const image = (image) => ({ spec: { template: { spec: { containers: [{ image }] } } } });
const replicas = (replicas) => ({ spec: { replicas } });
const withEnv = { spec: { template: { spec: { containers: [{ env: [{ name: 'PASSWORD', value: 'hunter2' }] }] } } } };
const restarted = { spec: { template: { metadata: { annotations: { 'kubectl.kubernetes.io/restartedAt': 'now' } } } } };

let cluster, tocsin;
let count = 0;

beforeAll(async () => {
  cluster = await use(startKubernetes());
  const pipelines = Object.entries(STEPS).map(([alertname, steps]) => [
    alertname,
    { trigger: { match: { alertname } }, steps: [{ name: 'ask', executor: 'human' }, ...steps] },
  ]);
  const config = { sources: { kubernetes: { kubeconfig: cluster.kubeconfig } } };
  tocsin = await use(startTocsin({ pipelines: Object.fromEntries(pipelines), config }));
}, 60_000);

const change = (more) => void (cluster.objects[0] = merged(cluster.objects[0], more));

async function approveAfter(alertname, meanwhile) {
  cluster.objects = app('cart', { replicas: 2, was: { image: 'registry.example/cart:0' } });
  cluster.requests = [];
  cluster.intercept = ({ method, path, body }) => void (method === 'PATCH' && path.endsWith('/scale') && change(body));
  const [{ run_id }] = await tocsin.send(group(`${++count}`, [firing({ alertname, n: `${count}` })]));
  const [{ id, previews }] = await tocsin.pendingApprovals();
  await meanwhile();
  await tocsin.post(`/api/approvals/${id}`, { decision: 'approve' });
  const run = await tocsin.ended(run_id);
  return { run, previews, patches: cluster.requests.filter(({ method }) => method === 'PATCH').length };
}

test.each([
  ['rollback', image('cart:fixed'), 'with registry.example/cart:1 became Deployment shop/cart with cart:fixed'],
  ['rollback', withEnv, 'was edited or made anew'],
  ['restart', { metadata: { uid: 'another' } }, 'was edited or made anew'],
  ['up', replicas(10), 'with 2 replicas became Deployment shop/cart with 10 replicas'],
  ['up', replicas(0), 'with 0 replicas'],
])('%s is not sent after %j', async (alertname, more, reason) => {
  const { run, patches } = await approveAfter(alertname, () => change(more));
  expect([run.status, patches]).toEqual(['escalated', 0]);
  expect(run.ended_by.reason).toContain(reason);
  expect(JSON.stringify(run)).not.toContain('hunter2');
});

test.each([
  ['rollback', restarted, 1],
  ['restart', replicas(5), 1],
  ['up', replicas(3), 1],
  ['unused', image('cart:fixed'), 1],
  ['bounce', {}, 2],
])('%s is sent after %j', async (alertname, more, sent) => {
  const { run, patches } = await approveAfter(alertname, () => change(more));
  expect([run.status, patches]).toEqual(['completed', sent]);
});

test('the request says how the workload stands, and a restart of tocsin forgets nothing', async () => {
  const { run, previews } = await approveAfter('up', async () => {
    await tocsin.kill();
    change(replicas(10));
    await tocsin.start();
  });
  expect(previews[0].notes).toEqual(['It acts on Deployment shop/cart with 2 replicas']);
  expect(run.status).toBe('escalated');
}, 60_000);

test('a write is not sent if the workload that was shown cannot be read again', async () => {
  const { run, patches } = await approveAfter('up', () => {
    let reads = 0;
    cluster.intercept = () => (++reads <= 3 ? refuse(403, 'not now') : undefined);
    change(replicas(10));
  });
  expect([run.status, patches]).toEqual(['escalated', 0]);
  expect(run.ended_by.reason).toMatch(/could not be read again.*not now/);
});
