import { describe, expect, test } from '@jest/globals';
import { refuse } from '../../support/kubernetes.js';
import { ago, app, crashing, event, object } from '../../support/kubernetes-objects.js';
import { rig } from './rig.js';

describe('get', () => {
  test("takes kubectl's spellings, and says whether a rollout is done", async () => {
    const { call } = await rig([app('web'), app('cart', { more: { metadata: { generation: 2 } } })]);
    for (const kind of ['Deployment', 'deploy', 'deployments.apps']) {
      expect((await call('get', { kind, name: 'web' })).data).toMatchObject({
        summary: 'Deployment web: 1 of 1 ready, 1 up to date',
        rolled_out: true,
      });
    }
    expect((await call('get', { kind: 'deploy', name: 'cart' })).data.rolled_out).toBe(false);
    expect((await call('get', { kind: 'nodes', namespace: undefined })).data.count).toBe(2);
    await expect(call('get', { kind: 'pods', namespace: undefined })).rejects.toThrow('needs a `namespace`');
  });

  test('lists those in trouble first, from every page, and says when a page is missing', async () => {
    const { call, cluster } = await rig(app('cart', { pods: [...Array(700).fill({}), crashing()] }));
    const { data, text } = await call('get', { kind: 'Pod', selector: 'app=cart' });
    expect(data).toMatchObject({ count: 701, not_ready: 1 });
    expect(text.split('\n')).toHaveLength(101);
    expect(data.items[0]).toMatchObject({
      name: 'cart-r2-700',
      state: 'CrashLoopBackOff, not ready, 6 restarts, on node-1',
    });
    cluster.intercept = ({ query }) => query.continue && refuse(410, 'the continue parameter is too old');
    expect((await call('get', { kind: 'Pod' })).data.inconclusive).toContain('only the first 500, then HTTP 410');
  });
});

describe('no request is made', () => {
  test.each([
    'Secret',
    'secrets',
    'SECRETS',
    ' secret ',
    'secrets.v1',
    'v1/secrets',
    'pods/../secrets',
    'externalsecrets',
  ])('for the kind "%s"', async (kind) => {
    const { call, cluster } = await rig();
    await expect(call('get', { kind, name: 'db' })).rejects.toThrow('Secrets are never read');
    await expect(call('restart', { workload: `${kind}/db` })).rejects.toMatchObject({ failure: { notSent: true } });
    expect(cluster.requests).toEqual([]);
  });

  test.each(['..', '../secrets/db', 'shop/secrets/db#', '%2e%2e', 'a?watch=1', 'a b', 'a\\b', 'a\n'])(
    'for the name %j',
    async (name) => {
      const { call, cluster } = await rig();
      const calls = [
        ['get', { kind: 'Pod', name }],
        ['get', { kind: 'Pod', namespace: name }],
        ['logs', { pod: name }],
        ['events', { name }],
        ['inspect', { namespace: name }],
        ['scale', { workload: `Deployment/${name}`, replicas: 1 }],
      ];
      for (const [tool, input] of calls) await expect(call(tool, input)).rejects.toThrow('is not a Kubernetes name');
      expect(cluster.requests).toEqual([]);
    },
  );
});

test('a selector stays one parameter', async () => {
  const { call, cluster } = await rig();
  await call('get', { kind: 'Pod', selector: 'app=a&watch=true#' });
  expect(cluster.requests[0].query).toEqual({ labelSelector: 'app=a&watch=true#', limit: '500' });
});

describe('logs', () => {
  test('tells a pod that has not started from one that is silent', async () => {
    const pod = object('Pod', 'waiting', { spec: { containers: [{ name: 'app' }] } });
    const { call } = await rig([pod], { logs: { waiting: { current: '' } } });
    expect((await call('logs', { pod: 'waiting' })).data.summary).toMatch(/is empty: .* has not started$/);
  });

  test("takes a workload's failing pod, and keeps the end of a log that is too long", async () => {
    const long = Array.from({ length: 900 }, (_, index) => `line ${index} ${'and so on '.repeat(500)}`).join('\r\n');
    const logs = { 'cart-r2-1': { current: `${long}\n\u001b[31mfatal: last\u001b[0m\n`, previous: 'before\n' } };
    const { call } = await rig(app('cart', { pods: [{}, crashing()] }), { logs });
    const { data, text, evidence } = await call('logs', { workload: 'cart' });
    expect(data.summary).toMatch(/^The last \d+ lines of cart-r2-1, container app; \d+ before them did not fit$/);
    expect(text.length).toBeLessThan(25_000);
    expect([data.lines.at(-1), evidence[0]]).toEqual(['fatal: last', 'fatal: last']);
    expect((await call('logs', { pod: 'cart-r2-1', previous: true })).data.lines).toEqual(['before']);
    await expect(call('logs', { pod: 'cart-r2-1', container: 'ap' })).rejects.toThrow('did you mean "app"');
  });
});

test("events puts warnings first, counts repeats, and takes a workload's pods along", async () => {
  const { call } = await rig([
    event('Deployment/cart', 'ScalingReplicaSet', 'Scaled up', { type: 'Normal', count: 1, lastTimestamp: ago(0) }),
    ...[0, 1].map((index) => event(`Pod/cart-r2-${index}`, 'BackOff', 'Back-off', { lastTimestamp: ago(5) })),
    event('Pod/carton-0', 'Failed', 'Of another'),
    object('ConfigMap', 'cart'),
  ]);
  expect((await call('events', { name: 'cart' })).text.split('\n')).toEqual([
    '3 events in shop about cart, 2 warnings',
    expect.stringMatching(/^5 min ago \(8 times\) Warning Pod cart-r2-\d and 1 more: BackOff: Back-off$/),
    expect.stringMatching(/ s ago Normal Deployment cart: ScalingReplicaSet: Scaled up$/),
  ]);
});
