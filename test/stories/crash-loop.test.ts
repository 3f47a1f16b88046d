import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { crashLooping, firing, group, resolved } from '../support/alerts.js';
import { app, crashing, node } from '../support/kubernetes-objects.js';
import { startKubernetes } from '../support/kubernetes.js';
import { answer, startProvider } from '../support/provider.js';
import { startSlack } from '../support/slack.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { use } from '../support/use.js';

const SERVICES = ['cart', 'checkout', 'search'];
const CAUSE = 'FATAL cannot take the lock on postgres://app:hunter2@db/shop';

const alertOf = (pod) => crashLooping(pod, { uid: `Pod-${pod}` });
const podsOf = (service) => [0, 1, 2, 3].map((n) => `${service}-r2-${n}`);
const PODS = SERVICES.flatMap(podsOf).map(alertOf);
const deployment = (service) => `/apis/apps/v1/namespaces/shop/deployments/${service}`;

/** The shipped config and pipeline. A Deployment recovers when it is restarted. */
async function setUp({ hasKey = true, hasCluster = true } = {}) {
  const slack = await use(startSlack({ groups: { S0ONCALL: ['U0ANA', 'U0BEN'] } }));
  const restarts = () => cluster.requests.filter(({ method }) => method === 'PATCH').map(({ path }) => path);
  const cluster = await use(
    startKubernetes({
      objects: [node('node-1'), ...SERVICES.flatMap((name) => app(name, { pods: podsOf(name).map(() => crashing()) }))],
      logs: Object.fromEntries(PODS.map(({ pod }) => [pod, `starting\n${CAUSE}\n`])),
      intercept: ({ path }) => (restarts().includes(path) ? [200, app(path.split('/').at(-1))[0]] : undefined),
    }),
  );
  const model = await use(startProvider(() => answer(0.9, 'It holds a stale lock.', { restart: true })));
  const { sources, providers, agents } = parse(readFileSync('config/tocsin.yaml', 'utf8'));
  const tocsin = await use(
    startTocsin({
      pipelines: { 'crash-loop-restart': readFileSync('pipelines/crash-loop-restart.yaml', 'utf8') },
      config: {
        sources,
        providers,
        agents,
        slack: { ...slack.httpConfig, mention: ['S0ONCALL'] },
        approvals: { approvers: ['S0ONCALL'] },
      },
      env: {
        ...(hasCluster && { KUBECONFIG: cluster.kubeconfig }),
        ...(hasKey && { ANTHROPIC_API_KEY: 'made-up-model-key' }),
        ANTHROPIC_BASE_URL: model.url,
      },
    }),
  );
  const click = (message, button, user) => {
    slack.eventsUrl = `${tocsin.url}/slack/events`;
    return slack.click(message, button, user);
  };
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
  expect(model.requests.map(({ prompt }) => prompt.split('\n')[0].match(/-r2-\d/g).length)).toEqual([4, 4, 4]);
  expect(model.requests[0].prompt).toContain('FATAL cannot take the lock');
  expect(model.requests[0].tools).toEqual(['inspect', 'get', 'logs', 'events'].map((name) => `kubernetes__${name}`));
  expect(cart.body).toContain('"workload": "Deployment/cart"');
  expect(cart.body).toContain(`It goes to context test, ${cluster.url}`);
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
    authorization: 'Bearer made-up-cluster-token',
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
  expect(JSON.stringify(slack.messages)).not.toMatch(/cluster-token|hunter2/);
  // A new process cannot know how lately the last one posted, so it may be told to wait.
  expect(slack.violations.filter(({ outcome }) => outcome !== 'ratelimited')).toEqual([]);
}, 90_000);

test("a restart stays on offer while any of its Deployment's pods crashes, and no longer", async () => {
  const { slack, tocsin, click, restarts } = await setUp();
  const pods = ['cart-r2-1', 'cart-r2-2', 'search-r2-1', 'search-r2-2'];
  const report = (...recovered) =>
    tocsin.send(
      group(
        'shop',
        pods.map((pod) => (recovered.includes(pod) ? resolved : firing)(alertOf(pod))),
      ),
    );
  const [{ run_id }] = await report();
  await tocsin.pendingApprovals(2);
  await report('cart-r2-1', 'search-r2-1', 'search-r2-2');
  expect(await tocsin.all('approvals', 'status=withdrawn')).toMatchObject([{ step: 'per-workload/1/sign-off' }]);
  await click(await slack.waitFor('Restart shop/cart?'), 'Approve', 'U0ANA');
  expect((await tocsin.ended(run_id)).status).toBe('completed');
  expect(restarts()).toEqual([deployment('cart')]);
});

test('with no model key, the card and the call for a person say what was found', async () => {
  const { slack, model, tocsin, restarts } = await setUp({ hasKey: false });
  await tocsin.send(group('shop', [firing(PODS[0])]));
  const call = await until('a mention', () => slack.messages.find(({ notified }) => notified.length > 0));
  await until('the card to show the ending', () => slack.cards[0].body.includes('api_key is not set'));
  for (const { body } of [call, slack.cards[0]]) {
    expect(body.match(/Deployment cart: /g)).toHaveLength(1);
    expect(body).toContain('FATAL cannot take the lock on postgres://app:[redacted]@db/shop');
  }
  expect([model.requests, restarts()]).toEqual([[], []]);
});

test('with no cluster, one opinion on all the pods is handed over', async () => {
  const { model, tocsin } = await setUp({ hasCluster: false });
  const [{ run_id }] = await tocsin.send(
    group(
      'shop',
      PODS.map((labels) => firing(labels)),
    ),
  );
  expect(await tocsin.ended(run_id)).toMatchObject({
    status: 'escalated',
    ended_by: { reason: 'Pods in shop were not restarted: It holds a stale lock.' },
  });
  expect(model.requests.map(({ tools }) => tools)).toEqual([[]]);
});
