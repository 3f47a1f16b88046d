import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { crashLooping, firing, group, resolved } from '../support/alerts.js';
import { answer, startProvider } from '../support/provider.js';
import { startSlack } from '../support/slack.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { use } from '../support/use.js';

const SERVICES = ['cart', 'checkout', 'search'];
const PODS = SERVICES.flatMap((service) => [1, 2, 3, 4].map((n) => crashLooping(`${service}-${n}`)));
const ROLLED_OUT = {
  metadata: { generation: 2 },
  spec: { replicas: 4 },
  status: { observedGeneration: 2, replicas: 4, updatedReplicas: 4, availableReplicas: 4 },
};

const deployment = (service) => `/apis/apps/v1/namespaces/shop/deployments/${service}`;

/** The pod cart-1 belongs to the ReplicaSet cart-set, and that to the Deployment cart. */
function clusterAnswer({ url }) {
  const [resource, name] = url.split('/').slice(-2);
  if (resource === 'deployments') return { body: ROLLED_OUT };
  const [service] = name.split('-');
  const owner =
    resource === 'pods' ? { kind: 'ReplicaSet', name: `${service}-set` } : { kind: 'Deployment', name: service };
  const ownerReferences = [{ apiVersion: 'apps/v1', controller: true, ...owner }];
  return { body: { metadata: { namespace: 'shop', name, uid: `uid-${name}`, ownerReferences } } };
}

async function setUp() {
  const slack = await use(startSlack({ groups: { S0ONCALL: ['U0ANA', 'U0BEN'] } }));
  const cluster = await use(startTarget(clusterAnswer));
  const model = await use(startProvider(() => answer(0.9, 'It holds a stale lock.', { restart: true })));
  const tocsin = await use(
    startTocsin({
      pipelines: { 'crash-loop-restart': readFileSync('pipelines/crash-loop-restart.yaml', 'utf8') },
      config: {
        ...model.config,
        slack: { ...slack.httpConfig, mention: ['S0ONCALL'] },
        approvals: { approvers: ['S0ONCALL'] },
      },
      env: { KUBE_API_URL: cluster.url, KUBE_TOKEN: 'cluster-token-0123' },
    }),
  );
  const click = (message, button, user) => {
    slack.eventsUrl = `${tocsin.url}/slack/events`;
    return slack.click(message, button, user);
  };
  const restarts = () => cluster.requests.filter(({ method }) => method === 'PATCH').map(({ url }) => url);
  return { slack, cluster, model, tocsin, click, restarts };
}

test('a dozen crash-looping pods: two restarts approved, one rejected, and a kill in between', async () => {
  const { slack, cluster, model, tocsin, click, restarts } = await setUp();
  const [{ run_id }] = await tocsin.send(
    group(
      'shop',
      PODS.map((labels) => firing(labels)),
    ),
  );
  const [cart, checkout, search] = await Promise.all(
    SERVICES.map((service) => slack.waitFor(`Restart shop/${service}?`)),
  );
  expect(model.requests.map(({ prompt }) => prompt.match(/[a-z]+-\d/g).length)).toEqual([4, 4, 4]);
  expect(cart.body).toContain(deployment('cart'));
  expect(cart.notified.join()).toContain('S0ONCALL');

  expect(await click(cart, 'Approve', 'U0STRANGER')).toMatch(/not an approver/);
  await click(cart, 'Approve', 'U0ANA');
  await until('cart to recover, and the run to wait', async () => {
    const run = await tocsin.get(`/api/runs/${run_id}`);
    return run.status === 'waiting' && run.step_statuses['per-workload/0'] === 'completed';
  });
  await tocsin.kill();
  await tocsin.start();
  await click(search, 'Reject', 'U0BEN');
  await click(checkout, 'Approve', 'U0BEN');

  const run = await tocsin.ended(run_id);
  expect(run).toMatchObject({
    status: 'completed',
    step_statuses: {
      'per-workload/0/recovery': 'completed',
      'per-workload/1/recovery': 'completed',
      'per-workload/2': 'stopped',
    },
  });
  expect(restarts()).toEqual([deployment('cart'), deployment('checkout')]);
  expect(cluster.requests.find(({ method }) => method === 'PATCH').headers).toMatchObject({
    authorization: 'Bearer cluster-token-0123',
    'content-type': 'application/strategic-merge-patch+json',
  });
  expect(model.requests).toHaveLength(3);

  await tocsin.send(
    group(
      'shop',
      PODS.map((labels) => resolved(labels)),
    ),
  );
  await until('a green card', () => slack.cards[0].body.includes('large_green_circle'));
  expect(slack.cards).toHaveLength(1);
  expect(slack.findAll(/Restart shop\/\w+\?/)).toHaveLength(3);
  expect(JSON.stringify(slack.messages)).not.toContain('cluster-token');
  // A new process cannot know how lately the last one posted, so it may be told to wait.
  expect(slack.violations.filter(({ outcome }) => outcome !== 'ratelimited')).toEqual([]);
}, 90_000);

test("a restart stays on offer while any of its Deployment's pods crashes, and no longer", async () => {
  const { slack, tocsin, click, restarts } = await setUp();
  const pods = ['cart-1', 'cart-2', 'search-1', 'search-2'];
  const report = (...recovered) =>
    tocsin.send(
      group(
        'shop',
        pods.map((pod) => (recovered.includes(pod) ? resolved : firing)(crashLooping(pod))),
      ),
    );
  const [{ run_id }] = await report();
  await tocsin.pendingApprovals(2);
  await report('cart-1', 'search-1', 'search-2');
  expect(await tocsin.all('approvals', 'status=withdrawn')).toMatchObject([{ step: 'per-workload/1/sign-off' }]);
  await click(await slack.waitFor('Restart shop/cart?'), 'Approve', 'U0ANA');
  expect((await tocsin.ended(run_id)).status).toBe('completed');
  expect(restarts()).toEqual([deployment('cart')]);
});
