// What a namespace has on a good day, and is no fault.
import { describe, expect, test } from '@jest/globals';
import {
  ago,
  app,
  condition,
  event,
  merged,
  node,
  object,
  ownedBy,
  pod,
  service,
  template,
  unready,
} from '../../support/kubernetes-objects.js';
import { env, rig, thrice } from './rig.js';

const nightly = object('CronJob', 'nightly', { spec: { jobTemplate: { spec: { template: template('nightly') } } } });
const run = (name, type, minutes) =>
  object('Job', name, {
    metadata: { creationTimestamp: ago(minutes), ownerReferences: ownedBy(nightly) },
    status: { conditions: [condition(type, 'True')] },
  });
const restarted = (reason, minutes) => ({
  status: {
    containerStatuses: [
      {
        restartCount: 9,
        lastState: { terminated: { reason, exitCode: 137, startedAt: ago(minutes + 1), finishedAt: ago(minutes) } },
      },
    ],
  },
});
const failed = unready({ state: { running: undefined, terminated: { exitCode: 1 } } }, 'Failed');
const evicted = merged(failed, { status: { reason: 'Evicted', conditions: [{ lastTransitionTime: ago(600) }] } });
const fence = (spec) =>
  object('NetworkPolicy', 'fence', { spec: { podSelector: {}, policyTypes: ['Ingress', 'Egress'], ...spec } });

const HARMLESS = {
  'old restarts': [app('cart', { pods: [restarted('OOMKilled', 300), restarted('Error', 8)] })],
  'warnings from its start, and from a pod that is gone': [
    [
      app('cart'),
      event('Pod/cart-r2-0', 'Unhealthy', 'Readiness probe failed'),
      event('Pod/cart-r1-0', 'BackOff', 'Back-off'),
      event('ReplicaSet/cart-r2', 'FailedCreate', 'exceeded quota: team'),
    ],
  ],
  'a rollout that is going well': [
    app('cart', {
      replicas: 1,
      was: { image: 'cart:0' },
      pods: [{}, unready({ state: { running: { startedAt: ago(0.1) } } }), { metadata: { deletionTimestamp: ago(0) } }],
    }),
  ],
  'a pod that was evicted long ago': [app('cart', { replicas: 1, pods: [{}, evicted] })],
  'a workload that is parked': [app('cart', { pods: [], service: null })],
  'the idle half of blue and green': [
    [app('cart'), app('cart-green', { pods: [], service: null, more: { spec: { template: template('cart') } } })],
  ],
  'a Job that failed before one that completed': [
    [
      nightly,
      run('n-1', 'Failed', 90),
      run('n-2', 'Complete', 30),
      pod('n-1-x', template('n'), run('n-1', 'Failed', 90), failed),
    ],
  ],
  'a cordoned node, and one that is just joining': [
    [
      node('node-1', { spec: { unschedulable: true } }),
      node('new', { metadata: { creationTimestamp: ago(1) }, status: { conditions: [condition('Ready', 'False')] } }),
    ],
  ],
  'a condition that is good when true': [
    [node('node-1', { status: { conditions: [{}, condition('EtcdIsVoter', 'True')] } })],
  ],
  'a quota that is just full': [
    [object('ResourceQuota', 'team', { status: { hard: { pods: '1' }, used: { pods: '1' } } })],
  ],
  'ports that the pod does not declare': [
    [
      app('cart', { container: { ports: [] } }),
      app('pay', { service: { ports: [{}, { port: 9100 }] } }),
      app('ads', { container: env({ PORT: '81' }), service: { ports: [{ targetPort: 81 }] } }),
    ],
  ],
  'addresses outside, and of a part that was never installed': [
    app('cart', {
      container: env({
        A_URL: 'https://api.example.com:8443',
        B_ADDR: 'assistant:80',
        C_HOST: 'localhost',
        D_URL: 'http://web.other:1',
        MODE: 'web',
      }),
    }),
  ],
  'an image in a variable': [app('cart', { container: env({ IMAGE: 'web:15' }) })],
  'an old Service and an old policy that nobody is known to need': [[service('old'), fence({})]],
  'logins that a database refuses': [
    app('db', { kind: 'StatefulSet' }),
    { 'db-0': thrice("Access denied for user 'root'") },
  ],
  'errors that no rollout brought': [app('cart'), { 'cart-r2-0': thrice('ERROR no price\nERROR no price') }],
  'a suspended CronJob': [[merged(nightly, { spec: { suspend: true } })]],
  'a workload that its operator has put to sleep': [
    [
      ...app('cart', { pods: [] }),
      object('HorizontalPodAutoscaler', 'cart', {
        metadata: { ownerReferences: ownedBy(object('ScaledObject', 'cart')) },
        spec: { scaleTargetRef: { kind: 'Deployment', name: 'cart' } },
      }),
    ],
  ],
  'an ExternalName': [
    [
      service('mail', { type: 'ExternalName', selector: undefined }),
      app('cart', { container: env({ SMTP_ADDR: 'mail:25' }) }),
    ],
  ],
  'policies that allow what is needed': [
    [
      app('cart', { container: env({ WEB_URL: 'http://web:80' }) }),
      fence({
        ingress: [{ from: [{ podSelector: {} }], ports: [{ port: 'http' }] }],
        egress: [{ to: [{ podSelector: {} }] }, { ports: [{ port: 53 }] }],
      }),
    ],
  ],
  'errors in a log before it got going, or just one': [
    [app('cart'), app('pay')],
    { 'cart-r2-0': `${thrice('web:80: connection refused')}Connected to web\n`, 'pay-r2-0': 'connection refused\n' },
  ],
};

describe('inspect finds nothing in', () => {
  test.each(Object.entries(HARMLESS))('%s', async (_, [objects, logs]) => {
    const found = await (await rig([...app('web'), ...objects], { logs })).inspect();
    expect(found).toMatchObject({
      findings: [],
      unseen: [],
      summary: expect.stringMatching(/^No fault found in shop/),
    });
    expect(found.inconclusive).toBeUndefined();
  });
});
