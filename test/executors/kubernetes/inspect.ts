import { describe, expect, test } from '@jest/globals';
import { VirtualClock } from '../../../src/base/virtual-clock.js';
import { refuse } from '../../support/kubernetes.js';
import {
  ago,
  app,
  condition,
  crashing,
  event,
  NOW,
  object,
  ownedBy,
  service,
  template,
} from '../../support/kubernetes-objects.js';
import { until } from '../../support/until.js';
import { env, named, rig } from './rig.js';

const broken = (options) => app('cart', { pods: [crashing()], ...options });
const denying = (pattern) => ({
  intercept: ({ path }) => (pattern.test(path) ? refuse(403, `${path} is forbidden`) : undefined),
});

describe('inspect', () => {
  test('says what was rolled out lately, and gives the card the line that shows the fault', async () => {
    const objects = broken({
      container: env({ MODE: 'new', DB_PASSWORD: 'second' }),
      was: { image: 'cart:0', ...env({ DB_PASSWORD: 'first' }) },
    });
    const { data, text, evidence } = await (
      await rig([objects, app('web')], { logs: { 'cart-r2-0': 'fatal: bad MODE\n' } })
    ).call('inspect');
    const changes = ['image: cart:0 → registry.example/cart:1', 'env MODE: none → new', 'env DB_PASSWORD changed'];
    expect(data.rollouts).toMatchObject([{ kind: 'Deployment', name: 'cart', revision: 2, changes }]);
    expect(data.summary).toBe(
      `Deployment cart: container app crashes with exit code 1 (6 restarts). Deployment cart was rolled out 5 min ago (${changes.join('; ')}).`,
    );
    expect(evidence).toEqual(['fatal: bad MODE']);
    expect(text).toContain('fatal: bad MODE');
  });

  test("sees a StatefulSet's rollout, and a rollback to an old ReplicaSet", async () => {
    const db = app('db', { kind: 'StatefulSet' });
    const revision = (number, minutes) =>
      object('ControllerRevision', `db-${number}`, {
        metadata: { creationTimestamp: ago(minutes), ownerReferences: ownedBy(db[0]) },
        revision: number,
        data: { spec: { template: template('db', { image: `db:${number}` }) } },
      });
    const progress = { ...condition('Progressing', 'True'), lastUpdateTime: ago(2) };
    const cart = app('cart', {
      was: { image: 'bad' },
      set: { metadata: { creationTimestamp: ago(9000) } },
      more: { status: { conditions: [progress] } },
    });
    const { rollouts } = await (await rig([db, revision(1, 900), revision(2, 9), cart])).inspect();
    expect(rollouts.map(({ changes }) => changes)).toEqual([
      ['image: bad → registry.example/cart:1'],
      ['image: db:1 → db:2'],
    ]);
  });

  test('tells of a ConfigMap that was changed, and of what is probably harmless', async () => {
    const managedFields = [{ time: ago(4), fieldsV1: { 'f:data': {} } }];
    const cart = app('cart', { spec: { volumes: [{ name: 'flags', configMap: { name: 'flags' } }] } });
    const { call } = await rig([cart, object('ConfigMap', 'flags', { metadata: { managedFields } }), service('old')]);
    const { data, text } = await call('inspect');
    expect(data.summary).toBe('No fault found in shop: 1 of 1 pod ready. ConfigMap flags was changed 4 min ago.');
    expect(text).toContain('Probably harmless: Service old: it selects no pods');
  });

  test("gives a pod's workload, but none to act on for a pod that is gone", async () => {
    const { inspect } = await rig([broken(), app('web')]);
    expect(await inspect({ pod: 'cart-r2-0' })).toMatchObject({
      workload: { kind: 'Deployment', name: 'cart', replicas: 1, ready: 0, rolled_out: false },
      pod: { uid: 'Pod-cart-r2-0', terminating: false },
    });
    expect(await inspect({ pod: 'cart-r1-9' })).toMatchObject({
      workload: null,
      pod: null,
      summary: expect.stringMatching(/^There is no pod cart-r1-9 in shop\. Deployment cart/),
    });
    expect(await inspect({ workload: 'deploy/web' })).toMatchObject({
      workload: { rolled_out: true },
      summary: expect.stringMatching(/^No fault was found in web itself\. Deployment cart/),
    });
  });

  test.each([
    [/pods$/, 'pods (forbidden)'],
    [/nodes|events/, 'events, nodes (forbidden)'],
    [/log$/, '1 of 1 logs (forbidden)'],
  ])('never calls a namespace well when it may not read %s', async (pattern, unseen) => {
    const found = await (await rig(app('web'), denying(pattern))).inspect();
    expect(found).toMatchObject({ findings: [], unseen: [unseen], inconclusive: `Could not see ${unseen}.` });
    expect(found.summary).toBe(
      `Only part of shop could be checked, and that part shows no cause. Could not see ${unseen}.`,
    );
  });

  test('nor one that is empty, and fails if it may read nothing there', async () => {
    expect((await (await rig()).inspect()).inconclusive).toContain('or does not exist');
    await expect((await rig(app('web'), denying(/shop/))).inspect()).rejects.toThrow('pods is forbidden');
  });

  test('nor a workload that is not there, though a pod may have been replaced', async () => {
    const { inspect } = await rig(app('web'));
    expect((await inspect({ workload: 'wbe' })).inconclusive).toBe('There is no workload wbe in shop.');
    expect((await inspect({ pod: 'web-r0-1' })).inconclusive).toBeUndefined();
  });

  test('reports what it has when a list and a log never come', async () => {
    const clock = new VirtualClock(NOW);
    const intercept = ({ path }) => (/events|log$/.test(path) ? new Promise(() => {}) : undefined);
    const { inspect, cluster } = await rig(broken(), { clock, intercept });
    const found = inspect();
    await until('the lists', () => cluster.requests.length === 19);
    // This answer comes after theirs.
    await fetch(`${cluster.url}/version`);
    clock.advance(8000);
    await until('the log', () => cluster.requests.at(-1).path.endsWith('/log'));
    clock.advance(2000);
    expect(await found).toMatchObject({
      findings: [{ name: 'cart' }],
      unseen: [
        expect.stringMatching(/^events .*no answer within 8 s/),
        expect.stringMatching(/^1 of 1 logs .*no answer within 2 s/),
      ],
    });
  });

  test('shares its lists with others at the same moment, but not with one that comes later', async () => {
    const { inspect, cluster } = await rig(broken());
    const lists = () => cluster.requests.filter(({ path }) => path.endsWith('/pods')).length;
    await Promise.all([inspect(), inspect({ workload: 'cart' }), inspect()]);
    expect(lists()).toBe(1);
    await inspect();
    expect(lists()).toBe(2);
  });

  test('keeps a shared log when the inspection that asked for it first is cancelled', async () => {
    let answer;
    const held = new Promise((resolve) => (answer = resolve));
    const intercept = ({ path }) => (path.endsWith('/log') ? held : undefined);
    const logs = { 'cart-r2-0': 'fatal: bad MODE\n' };
    const { source, call, cluster } = await rig(broken(), { logs, intercept });
    const first = new AbortController();
    const cancelled = source.tools.inspect({ namespace: 'shop' }, first);
    const second = call('inspect');
    await until('the log', () => cluster.requests.at(-1)?.path.endsWith('/log'));
    first.abort(new Error('its run was cancelled'));
    await expect(cancelled).rejects.toThrow('its run was cancelled');
    answer();
    expect((await second).evidence).toEqual(['fatal: bad MODE']);
  });

  test.each([
    ['count', { count: 9, firstTimestamp: ago(10) }],
    ['series', { count: null, eventTime: ago(10), series: { count: 9, lastObservedTime: ago(0.5) } }],
  ])('sees probes that fail on and off by an event with a %s', async (_, repeats) => {
    const failing = event('Pod/cart-r2-0', 'Unhealthy', 'Readiness probe failed', repeats);
    const { summary } = await (await rig([app('cart'), failing])).inspect();
    expect(summary).toContain('its probes fail on and off');
  });

  test('reads once for all the failing pods of a storm, until it is asked again, writes, or 2 s pass', async () => {
    const clock = new VirtualClock(NOW);
    const { inspect, call, cluster } = await rig(app('cart', { pods: Array(6).fill(crashing()) }), { clock });
    const reads = async (pod) => {
      cluster.requests = [];
      await inspect({ pod: `cart-r2-${pod}` });
      return cluster.requests.length;
    };
    expect([await reads(0), await reads(1), await reads(2), await reads(2)]).toEqual([20, 0, 0, 20]);
    await call('restart', { workload: 'cart' });
    expect(await reads(3)).toBe(20);
    clock.advance(2000);
    expect(await reads(4)).toBe(20);
  });

  test('finds one pod among 2,000 with few requests, and fits a prompt when all of them fail', async () => {
    const many = (pods) => Array.from({ length: 500 }, (_, index) => app(`app${index}`, { pods }));
    const { inspect, call, cluster } = await rig([...many([{}, {}, {}, {}]), broken()]);
    expect(named(await inspect())).toEqual(['Deployment/cart']);
    expect(cluster.requests.length).toBeLessThan(80);

    Object.assign(cluster, { objects: many([crashing()]).flat(), requests: [] });
    const { data, text } = await call('inspect');
    expect(data.summary).toContain('499 more findings');
    expect(JSON.stringify(data).length + text.length).toBeLessThan(10_000);
    expect(cluster.requests.length).toBeLessThan(80);
  });
});
