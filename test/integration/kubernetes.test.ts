// The crash-loop starter on a real API server, with real controllers and the access that deploy/ gives it.
// There are no nodes, so the test says when a pod is ready.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { crashLooping, firing, group } from '../support/alerts.js';
import { answer, startProvider } from '../support/provider.js';
import { startTocsin } from '../support/tocsin.js';
import { use } from '../support/use.js';
import { startCluster } from './deploy/cluster.js';

const EXPORTER = crashLooping('').service;
const POD = { containers: [{ name: 'app', image: 'app', env: [{ name: 'PASSWORD', value: 'in-the-spec' }] }] };

function workload(kind, name, more = {}) {
  const labels = { app: name };
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: POD }, ...more };
  return { apiVersion: 'apps/v1', kind, metadata: { name }, spec };
}

const OBJECTS = [
  workload('Deployment', 'cart', { replicas: 2 }),
  workload('Deployment', EXPORTER),
  workload('StatefulSet', 'db'),
  {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'export' },
    spec: { template: { spec: { ...POD, restartPolicy: 'OnFailure' } } },
  },
  { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'bare' }, spec: POD },
];

test("the crash-loop starter restarts the pods' own Deployment, and hands the other workloads over", async () => {
  const { url, certificate, kubectl, startControllers } = await startCluster();
  const inShop = (args, input) => kubectl(['-n', 'shop', ...args], input);
  const list = async (...what) => JSON.parse(await inShop(['get', ...what, '-o', 'json'])).items;
  for (const name of ['shop', 'tocsin']) await kubectl(['create', 'namespace', name]);
  await inShop(['create', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items: OBJECTS }));
  const access = resolve('deploy/kubernetes/restarts/access.yaml');
  await kubectl(['-n', 'tocsin', 'apply', '-f', access]);
  await kubectl(/# +kubectl (.*)/.exec(readFileSync(access, 'utf8'))[1].split(' '));
  const controllers = await startControllers();
  const token = await controllers.until('the token', () =>
    kubectl(['-n', 'tocsin', 'get', 'secret', 'tocsin-restarts', '-o', 'jsonpath={.data.token}']),
  );
  await controllers.until('the pods', async () => (await list('pods')).length === 6);

  const model = await use(startProvider(() => answer(0.9, 'It holds a stale lock.', { restart: true })));
  const tocsin = await use(
    startTocsin({
      pipelines: { 'crash-loop-restart': readFileSync('pipelines/crash-loop-restart.yaml', 'utf8') },
      config: model.config,
      env: { KUBE_API_URL: url, KUBE_TOKEN: atob(token), NODE_EXTRA_CA_CERTS: certificate },
    }),
  );
  const crashing = (await list('pods'))
    .filter(({ metadata }) => !metadata.name.startsWith(EXPORTER))
    .map(({ metadata: { name, uid } }) => crashLooping(name, { uid }));
  const alerts = [...crashing, crashLooping('gone-1')].map((labels) => firing(labels));
  const [{ run_id }] = await tocsin.send(group('shop', alerts));
  const approvals = await tocsin.pendingApprovals();
  expect(approvals).toMatchObject([{ prompt: 'Restart shop/cart? It holds a stale lock.' }]);
  expect(JSON.stringify(await tocsin.get(`/api/runs/${run_id}`))).not.toContain('in-the-spec');
  await tocsin.post(`/api/approvals/${approvals[0].id}`, { decision: 'approve' });

  const ready = JSON.stringify({ status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] } });
  const run = await controllers.until('the run to see the new pods ready', async () => {
    for (const { metadata, status } of await list('pods', '-l', 'app=cart')) {
      if (!metadata.annotations || status.phase === 'Running') continue;
      await inShop(['patch', 'pod', metadata.name, '--subresource=status', '-p', ready]);
    }
    const found = await tocsin.get(`/api/runs/${run_id}`);
    return found.finished_at && found;
  });
  expect(run).toMatchObject({ status: 'escalated', step_statuses: { 'per-workload/1/recovery': 'completed' } });
  expect(run.ended_by.reason.match(/\w+ shop\/\w+/g)).toEqual([
    'Pod shop/bare',
    'StatefulSet shop/db',
    'Job shop/export',
  ]);
  const changed = (await list('deployments,statefulsets,jobs')).filter(({ metadata }) => metadata.generation > 1);
  expect(changed.map(({ metadata }) => metadata.name)).toEqual(['cart']);

  const [elsewhere] = await tocsin.send(group('other', [firing(crashLooping('dns-1', { namespace: 'kube-system' }))]));
  expect(await tocsin.ended(elsewhere.run_id)).toMatchObject({
    status: 'failed',
    ended_by: { reason: expect.stringContaining('403') },
  });
}, 150_000);
