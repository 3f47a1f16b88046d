import { describe, expect, test } from '@jest/globals';
import { systemClock } from '../../../src/base/clock.js';
import { refuse } from '../../support/kubernetes.js';
import { app, merged, object, replicaSet, template } from '../../support/kubernetes-objects.js';
import { rig } from './rig.js';

const patches = ({ requests }) => requests.filter(({ method }) => method === 'PATCH');
const NOT_SENT = { failure: { notSent: true } };

describe('a write tool', () => {
  test.each([
    ['restart', 'gone', 'there is no Deployment, StatefulSet or DaemonSet gone in shop'],
    ['restart', 'twin', 'write Deployment/twin or StatefulSet/twin'],
    ['restart', 'Pod/cart-r2-0', 'is not a Deployment'],
    ['restart', 'paused', 'resume it first'],
    ['restart', 'manual', 'OnDelete'],
    ['restart', 'parked', 'no replicas'],
    ['scale', 'agent', 'cannot be scaled'],
    ['rollback', 'cart', 'no earlier revision'],
  ])('%s refuses %s, and changes nothing', async (tool, workload, message) => {
    const { call, cluster } = await rig([
      app('cart'),
      app('twin'),
      app('twin', { kind: 'StatefulSet' }),
      app('paused', { more: { spec: { paused: true } } }),
      app('manual', { kind: 'StatefulSet', more: { spec: { updateStrategy: { type: 'OnDelete' } } } }),
      app('parked', { pods: [] }),
      app('agent', { kind: 'DaemonSet' }),
    ]);
    await expect(call(tool, { workload, replicas: 2 })).rejects.toMatchObject({
      ...NOT_SENT,
      message: expect.stringContaining(message),
    });
    expect(patches(cluster)).toEqual([]);
  });

  test.each([
    ['GET', 500, true],
    ['PATCH', 403, true],
    ['PATCH', 500, false],
    ['PATCH', 504, false],
    ['PATCH', 0, false],
  ])('whose %s gets a %i says that nothing was sent: %s', async (failing, status, notSent) => {
    const { call, cluster } = await rig(app('cart'), {
      intercept: ({ method }) => (method === failing ? refuse(status, 'no') : undefined),
    });
    await expect(call('restart', { workload: 'cart' })).rejects.toMatchObject({ failure: { notSent } });
    expect(patches(cluster)).toHaveLength(failing === 'PATCH' ? 1 : 0);
  });
});

test('scale says that an autoscaler may undo it', async () => {
  const scaler = object('HorizontalPodAutoscaler', 'auto', {
    spec: { scaleTargetRef: { kind: 'Deployment', name: 'cart' } },
  });
  const { call } = await rig([app('cart'), scaler]);
  expect((await call('scale', { workload: 'cart', replicas: 3 })).text).toBe(
    'Scaled Deployment shop/cart from 1 to 3 replicas. Autoscaler auto may change that again.',
  );
});

test("rollback passes over a restart, and over another workload's ReplicaSet with the same labels", async () => {
  const cart = app('cart', { was: { image: 'good' } });
  const restarted = merged(template('cart'), {
    metadata: { annotations: { 'kubectl.kubernetes.io/restartedAt': 'now' } },
  });
  const { call, cluster } = await rig([
    cart,
    replicaSet(cart[0], 3, restarted),
    replicaSet(object('Deployment', 'other'), 9, template('cart')),
  ]);
  expect((await call('rollback', { workload: 'cart' })).data).toMatchObject({ previous_revision: 3, revision: 1 });
  expect(patches(cluster)[0].body[1].value).toEqual(template('cart', { image: 'good' }));
  await expect(call('rollback', { workload: 'cart', revision: 9 })).rejects.toThrow('can go back to 2, 1');
});

describe('a rollback just after another change', () => {
  // Only the pauses between looks are cut short.
  const clock = { ...systemClock, after: (ms, then) => systemClock.after(ms < 1000 ? 0 : ms, then) };
  const changing = () => app('cart', { was: { image: 'old' }, more: { metadata: { generation: 2 } } });

  test('waits for the controller, and is for the generation that it first saw', async () => {
    const objects = changing();
    let looks = 0;
    const intercept = () => {
      if (++looks === 3) objects[0].metadata.generation = objects[0].status.observedGeneration = 3;
    };
    const { call, cluster } = await rig(objects, { clock, intercept });
    await call('rollback', { workload: 'Deployment/cart' });
    expect(patches(cluster)[0].body[0]).toEqual({ op: 'test', path: '/metadata/generation', value: 2 });
  });

  test('changes nothing if the controller does not catch up', async () => {
    const { call, cluster } = await rig(changing(), { clock });
    await expect(call('rollback', { workload: 'cart' })).rejects.toMatchObject({
      ...NOT_SENT,
      message: expect.stringContaining('has just changed'),
    });
    expect(patches(cluster)).toEqual([]);
  });
});
