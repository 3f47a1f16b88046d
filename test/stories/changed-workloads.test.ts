// Kubernetes writes in the built server, when someone else changes the workload meanwhile.
import { beforeAll, expect, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { gate } from '../support/gate.js';
import { app, merged, replicaSet } from '../support/kubernetes-objects.js';
import { refuse, startKubernetes } from '../support/kubernetes.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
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
const up = write('scale', { replicas: 4 });
const back = write('scale', { replicas: 2 }, { name: 'back', undoes: 'scale' });
const probe = { name: 'probe', executor: 'http', executor_config: { url: '${OPS_URL}' } };
const UNDOS = {
  undo: [up, probe, back],
  twice: [up, write('scale', { replicas: 6 }, { name: 'more' }), probe, back],
  forward: [write('restart'), probe, write('rollback', {}, { undoes: 'restart' })],
  again: [write('rollback'), probe, write('rollback', {}, { name: 'back', undoes: 'rollback' })],
  askedAgain: [up, probe, { name: 'ask-again', executor: 'human' }, back],
};
const image = (image) => ({ spec: { template: { spec: { containers: [{ image }] } } } });
const replicas = (replicas) => ({ spec: { replicas } });
const withEnv = { spec: { template: { spec: { containers: [{ env: [{ name: 'PASSWORD', value: 'hunter2' }] }] } } } };
const restarted = { spec: { template: { metadata: { annotations: { 'kubectl.kubernetes.io/restartedAt': 'now' } } } } };

let cluster, ops, tocsin;
let count = 0;

beforeAll(async () => {
  cluster = await use(startKubernetes());
  ops = await use(startTarget());
  const pipelines = Object.entries({ ...STEPS, ...UNDOS }).map(([alertname, steps]) => [
    alertname,
    { trigger: { match: { alertname } }, steps: [{ name: 'ask', executor: 'human' }, ...steps] },
  ]);
  const elsewhere = [
    { ...probe, name: 'scale', side_effect: true, cooldown_seconds: 0 },
    { name: 'ask', executor: 'human' },
    back,
  ];
  pipelines.push(['asked', { trigger: { match: { alertname: 'asked' } }, steps: elsewhere }]);
  const config = { sources: { kubernetes: { kubeconfig: cluster.kubeconfig } } };
  tocsin = await use(startTocsin({ pipelines: Object.fromEntries(pipelines), config, env: { OPS_URL: ops.url } }));
}, 60_000);

const change = (more) => void (cluster.objects[0] = merged(cluster.objects[0], more));

/** As the API server and the controller do it: each new template is the next revision. */
function rollOut(more) {
  change(more);
  const [cart] = cluster.objects;
  cluster.objects.push(replicaSet(cart, cluster.objects.length + 1, cart.spec.template));
}

function applyPatch({ method, path, body }) {
  if (method !== 'PATCH') return;
  if (path.endsWith('/scale')) return change(body);
  if (Array.isArray(body)) cluster.objects[0].spec.template = body[1].value;
  rollOut(Array.isArray(body) ? {} : body);
}

const fire = async (alertname) => (await tocsin.send(group(`${++count}`, [firing({ alertname, n: `${count}` })])))[0];

async function approveAfter(alertname, meanwhile, { before, atProbe, afterwards } = {}) {
  cluster.objects = app('cart', { replicas: 2, was: { image: 'registry.example/cart:0' } });
  cluster.requests = [];
  cluster.intercept = applyPatch;
  ops.answer = async () => (await atProbe?.(), {});
  before?.();
  const { run_id } = await fire(alertname);
  const [{ id, previews }] = await tocsin.pendingApprovals();
  await meanwhile();
  await tocsin.post(`/api/approvals/${id}`, { decision: 'approve' });
  await afterwards?.();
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

test('nobody is asked about a workload that cannot be read', async () => {
  cluster.intercept = () => refuse(403, 'not now');
  const { run_id } = await fire('up');
  const run = await until('the run to wait or end', async () => {
    const found = await tocsin.get(`/api/runs/${run_id}`);
    return !['queued', 'running'].includes(found.status) && found;
  });
  await tocsin.post(`/api/runs/${run_id}/cancel`);
  expect(run).toMatchObject({ status: 'failed', ended_by: { reason: expect.stringMatching(/"scale".*not now/) } });
});

test('a workload that was made while the request waited is not acted on', async () => {
  const make = () => void (cluster.objects = app('cart', { replicas: 10 }));
  const { run, patches } = await approveAfter('up', make, { before: () => (cluster.objects = []) });
  expect([run.status, patches]).toEqual(['escalated', 0]);
  expect(run.ended_by.reason).toContain('became Deployment shop/cart with 10 replicas');
});

test.each([
  ['undo', replicas(10), 1, 'with 4 replicas became Deployment shop/cart with 10 replicas'],
  ['twice', replicas(4), 2, 'with 6 replicas became'],
  ['forward', image('cart:fixed'), 1, 'became Deployment shop/cart with cart:fixed'],
])('the undo of %s does not revert %j', async (alertname, more, sent, reason) => {
  const { run, patches } = await approveAfter(alertname, () => undefined, { atProbe: () => change(more) });
  expect([run.status, patches]).toEqual(['escalated', sent]);
  expect(run.ended_by.reason).toContain(reason);
});

test.each([
  ['undo', image('cart:fixed'), 2],
  ['twice', {}, 3],
  ['forward', replicas(5), 2],
])('the undo of %s is sent after %j', async (alertname, more, sent) => {
  const { run, patches } = await approveAfter(alertname, () => undefined, { atProbe: () => change(more) });
  expect([run.status, patches]).toEqual(['completed', sent]);
});

test.each([
  ['forward', []],
  ['again', ['cart:broken', 'registry.example/cart:0']],
])('the undo of %s restores the template that the run found, after rollouts of %j', async (alertname, images) => {
  let found;
  const { run } = await approveAfter(alertname, () => (found = structuredClone(cluster.objects[0].spec.template)), {
    atProbe: () => images.forEach((each) => rollOut(image(each))),
  });
  expect([run.status, cluster.objects[0].spec.template]).toEqual(['completed', found]);
});

test('an undo does not take away the replicas that somebody added ahead of the run', async () => {
  const { run } = await approveAfter('undo', () => change(replicas(4)));
  expect([run.status, cluster.objects[0].spec.replicas]).toEqual(['failed', 4]);
  expect(run.ended_by.reason).toContain('nothing to undo');
});

test.each([
  [10, 'completed', 2],
  [12, 'escalated', 12],
])('the request for an undo tells of a change to 10 replicas: approved at %i, the run is %s', async (at, ...end) => {
  let notes;
  const afterwards = async () => {
    const [{ id, previews }] = await tocsin.pendingApprovals();
    notes = previews[0].notes;
    change(replicas(at));
    await tocsin.post(`/api/approvals/${id}`, { decision: 'approve' });
  };
  const { run } = await approveAfter('askedAgain', () => undefined, {
    atProbe: () => change(replicas(10)),
    afterwards,
  });
  expect([run.status, cluster.objects[0].spec.replicas]).toEqual(end);
  expect(notes.join()).toMatch(/changed since this run acted: .* 4 replicas became .* 10 replicas/);
});

test('a restart of tocsin does not forget how a write left the workload', async () => {
  const probed = gate();
  const afterwards = async () => {
    await probed;
    await tocsin.kill();
    change(replicas(10));
    ops.answer = () => ({});
    await tocsin.start();
  };
  const atProbe = () => (probed.open(), gate());
  const { run, patches } = await approveAfter('undo', () => undefined, { atProbe, afterwards });
  expect([run.status, patches]).toEqual(['escalated', 1]);
}, 60_000);

test('an undo of something else is not sent if the workload changed while its own request waited', async () => {
  const { run, patches } = await approveAfter('asked', () => change(replicas(10)), {
    before: () => change(replicas(4)),
  });
  expect([run.status, patches]).toEqual(['escalated', 0]);
});
