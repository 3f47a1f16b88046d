// What can go wrong in a cluster. Each case stands beside a healthy workload, and has: the objects, what must be named
// first, a part of its cause, a part of its evidence, and the logs.
import { describe, expect, test } from '@jest/globals';
import { refuse } from '../../support/kubernetes.js';
import {
  ago,
  app,
  condition,
  crashing,
  event,
  merged,
  node,
  object,
  ownedBy,
  pending,
  pod,
  service,
  template,
  unready,
  waiting,
} from '../../support/kubernetes-objects.js';
import { env, named, rig, thrice } from './rig.js';

const CART = 'Deployment/cart';
const POD = 'Pod/cart-r2-0';
const cart = (changes, options) => app('cart', { pods: [changes], ...options });
const calling = (name, address, options) =>
  app(name, { container: env({ BACKEND_URL: `http://${address}` }), ...options });
const onNode2 = (changes = {}) => merged(changes, { spec: { nodeName: 'node-2' } });
const refused = (message) =>
  app('cart', {
    pods: [],
    replicas: 1,
    set: { status: { conditions: [condition('ReplicaFailure', 'True', 'FailedCreate', message)] } },
  });
const unplaced = (why, options) =>
  cart(pending(`0/2 nodes are available: ${why}. preemption: 0/2 nodes are available: 2 Insufficient cpu.`), options);
const claiming = { spec: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] } };
const quota = (resource, used, hard) =>
  object('ResourceQuota', 'team', { status: { hard: { [resource]: hard }, used: { [resource]: used } } });
const policy = (spec) =>
  object('NetworkPolicy', 'fence', {
    metadata: { creationTimestamp: ago(2) },
    spec: { podSelector: { matchLabels: { app: 'cart' } }, ...spec },
  });
const ingress = (name, number) =>
  object('Ingress', 'front', {
    spec: { rules: [{ http: { paths: [{ backend: { service: { name, port: { number } } } }] } }] },
  });
const scaler = (state) =>
  object('HorizontalPodAutoscaler', 'cart', {
    spec: { scaleTargetRef: { kind: 'Deployment', name: 'cart' }, maxReplicas: 4 },
    status: { conditions: [state] },
  });
const notReady = (more = {}) =>
  node('node-2', {
    status: {
      conditions: [condition('Ready', 'Unknown', 'NodeStatusUnknown', 'Kubelet stopped posting node status.')],
    },
    ...more,
  });
const evicted = (message) => merged(unready({}, 'Failed'), { status: { reason: 'Evicted', message } });
const inSystem = (objects) => objects.map((each) => merged(each, { metadata: { namespace: 'kube-system' } }));
const nightly = object('CronJob', 'nightly', { spec: { jobTemplate: { spec: { template: template('nightly') } } } });
const job = (name, state, more) =>
  object('Job', name, merged({ spec: { template: template(name) }, status: { conditions: [state] } }, more ?? {}));
const failedJob = job(
  'nightly-2',
  condition('Failed', 'True', 'BackoffLimitExceeded', 'Job has reached the specified backoff limit'),
  { metadata: { ownerReferences: ownedBy(nightly) } },
);
const ended = unready(
  { state: { running: undefined, terminated: { exitCode: 2, reason: 'Error', finishedAt: ago(2) } } },
  'Failed',
);
const initialising = (state) =>
  merged(waiting('PodInitializing'), {
    status: { initContainerStatuses: [{ name: 'migrate', ready: false, restartCount: 0, ...state }] },
  });
const withInit = { spec: { initContainers: [{ name: 'migrate' }] } };
const NO_NAME = thrice('dial tcp: lookup db on 10.96.0.10:53: no such host');

const FAULTS = {
  scheduling: {
    'too much CPU': [
      unplaced('2 Insufficient cpu', { container: { resources: { requests: { cpu: '64' } } } }),
      CART,
      'CPU request of 64',
      'Insufficient cpu',
    ],
    'too much memory': [
      unplaced('2 Insufficient memory'),
      CART,
      'scheduled: no node has room for its memory',
      '0/2 nodes',
    ],
    'a GPU': [unplaced('2 Insufficient nvidia.com/gpu'), CART, 'no node has room', 'gpu'],
    'a node selector': [
      unplaced("2 node(s) didn't match Pod's node affinity/selector", { spec: { nodeSelector: { disk: 'ssd' } } }),
      CART,
      'disk=ssd',
      'selector',
    ],
    'a taint': [unplaced('2 node(s) had untolerated taint {team: ml}'), CART, 'taint', 'team: ml'],
    cordons: [unplaced('2 node(s) were unschedulable'), CART, 'cordoned', 'unschedulable'],
    'anti-affinity': [unplaced("2 node(s) didn't match pod anti-affinity rules"), CART, 'anti-affinity', 'rules'],
    'topology spread': [
      unplaced("2 node(s) didn't match pod topology spread constraints"),
      CART,
      'spread',
      'constraints',
    ],
    'a host port': [
      unplaced("2 node(s) didn't have free ports for the requested pod ports"),
      CART,
      'host port',
      'free ports',
    ],
    'a gate': [cart(pending('Scheduling is blocked', 'SchedulingGated')), CART, 'gate', 'blocked'],
    'an unknown scheduler': [
      cart(pending(), { spec: { schedulerName: 'batch' } }),
      CART,
      'scheduler batch',
      'Pending for 3 min',
    ],
    'the scheduler is down': [
      [cart(pending()), node('head', { metadata: { labels: { 'node-role.kubernetes.io/control-plane': '' } } })],
      'Node/head',
      'scheduler',
      'cart-r2-0',
    ],
  },
  admission: {
    'a quota': [
      refused('pods "cart-x" is forbidden: exceeded quota: team, requested: cpu=1'),
      'Namespace/shop',
      'quota team',
      'cpu=1',
    ],
    'a quota of Services': [
      [app('cart', { service: null }), calling('front', 'cart'), quota('services', '2', '2')],
      'Namespace/shop',
      'services',
      'used 2',
    ],
    'a new quota of Services': [
      [
        ...app('cart', { service: null }),
        merged(quota('count/services', '1', '1'), { metadata: { creationTimestamp: ago(3) } }),
      ],
      'Namespace/shop',
      'cart has no Service',
      'count/services',
    ],
    'a quota of storage': [
      [unplaced('persistentvolumeclaim "data" not found', claiming), quota('requests.storage', '45Gi', '51200Mi')],
      'Namespace/shop',
      'storage',
      '51200Mi',
    ],
    'no service account': [
      refused('error looking up service account shop/cart: serviceaccount "cart" not found'),
      CART,
      'service account',
      'not found',
    ],
    'pod security': [refused('violates PodSecurity "restricted:latest"'), CART, 'security', 'restricted'],
    'a LimitRange': [refused('maximum cpu usage per Container is 1, but limit is 2'), CART, 'LimitRange', 'limit is 2'],
    'a webhook whose own pod is down': [
      [
        refused('failed calling webhook "a": Post "https://guard.shop.svc:443/v": no endpoints'),
        app('guard', { pods: [crashing()] }),
      ],
      'Deployment/guard',
      'crashes',
      'exit code 1',
    ],
    'a StatefulSet, which has only an event': [
      [
        app('db', { kind: 'StatefulSet', pods: [], replicas: 1 }),
        event('StatefulSet/db', 'FailedCreate', 'admission webhook "policy" denied the request'),
      ],
      'StatefulSet/db',
      'policy denies',
      'denied',
    ],
  },
  starting: {
    'a wrong tag': [
      [cart(waiting('ImagePullBackOff', 'Back-off')), event(POD, 'Failed', 'Failed to pull image "cart:1": not found')],
      CART,
      'no such image',
      'not found',
    ],
    'no pull secret': [cart(waiting('ErrImagePull', '401 Unauthorized')), CART, 'denies access', '401'],
    'a missing key': [
      cart(waiting('CreateContainerConfigError', "couldn't find key URL in ConfigMap shop/cart")),
      CART,
      'cannot be started',
      'key URL',
    ],
    'a missing ConfigMap': [
      [cart(waiting('ContainerCreating')), event(POD, 'FailedMount', 'configmap "cart" not found')],
      CART,
      'mounted',
      'configmap "cart"',
    ],
    'a volume in use elsewhere': [
      [cart(waiting('ContainerCreating')), event(POD, 'FailedAttachVolume', 'Multi-Attach error')],
      CART,
      'attached',
      'Multi-Attach',
    ],
    'an unbound claim': [
      [
        unplaced('pod has unbound immediate PersistentVolumeClaims', claiming),
        object('PersistentVolumeClaim', 'data', { spec: { storageClassName: 'fast' }, status: { phase: 'Pending' } }),
        event('PersistentVolumeClaim/data', 'ProvisioningFailed', 'storageclass "fast" not found'),
      ],
      CART,
      'class fast',
      'storageclass',
    ],
    'a memory limit that is too low': [
      [cart(waiting('ContainerCreating')), event(POD, 'FailedCreatePodSandBox', 'container init was OOM-killed')],
      CART,
      'memory limit',
      'OOM',
    ],
    'a wrong command': [
      cart(crashing(128, 'StartError', 'exec: "serv": executable file not found')),
      CART,
      'its command',
      '"serv"',
    ],
    'an init container that fails': [
      cart(initialising(crashing().status.containerStatuses[0]), withInit),
      CART,
      'init container migrate crashes',
      'column',
      { 'cart-r2-0/migrate': 'ERROR: column exists\n' },
    ],
    'an init container that waits': [
      cart(initialising({ state: { running: { startedAt: ago(9) } } }), withInit),
      CART,
      'does not finish',
      'waiting for lock',
      { 'cart-r2-0/migrate': 'waiting for lock\n' },
    ],
  },
  running: {
    'a crash': [
      cart(crashing()),
      CART,
      'exit code 1',
      'panic: no config',
      { 'cart-r2-0': { current: '', previous: 'starting\npanic: no config\n\tmain.go:12 error\n' } },
    ],
    'a missing file, whose name is no DNS error': [
      cart(crashing()),
      CART,
      'exit code 1 (6',
      'app.yaml',
      { 'cart-r2-0': 'java.io.FileNotFoundException: app.yaml\n' },
    ],
    "a sidecar's port": [
      cart(crashing(), {
        spec: { containers: ['app', 'proxy'].map((name) => ({ name, ports: [{ containerPort: 8080 }] })) },
      }),
      CART,
      'port 8080',
      'exit code 1',
    ],
    'a wrong port of a database that is well': [
      [cart(crashing()), app('db')],
      CART,
      'cannot connect',
      'db:81',
      { 'cart-r2-0': 'db:81: connection refused\n' },
    ],
    'a program that ends': [cart(crashing(0, 'Completed')), CART, 'work were done', 'Completed'],
    memory: [
      cart(crashing(137, 'OOMKilled'), { container: { resources: { limits: { memory: '64Mi' } } } }),
      CART,
      '64Mi',
      'OOMKilled',
    ],
    'memory, though it is up again': [
      cart({
        status: {
          containerStatuses: [
            { restartCount: 1, lastState: { terminated: { reason: 'OOMKilled', exitCode: 137, finishedAt: ago(4) } } },
          ],
        },
      }),
      CART,
      'memory',
      'OOMKilled',
    ],
    'a liveness probe on the wrong port': [
      [
        cart(crashing(137), { container: { livenessProbe: { tcpSocket: { port: 9090 } } } }),
        event(POD, 'Unhealthy', 'Liveness probe failed: connection refused'),
      ],
      CART,
      'port 9090',
      'Liveness',
    ],
    'a readiness probe on the wrong path': [
      [
        cart(unready(), { container: { readinessProbe: { httpGet: { port: 'http', path: '/redy' } } } }),
        event(POD, 'Unhealthy', 'Readiness probe failed: HTTP probe failed with statuscode: 404'),
      ],
      CART,
      '/redy',
      '404',
    ],
    'a readiness gate': [
      cart({
        status: { conditions: [condition('Ready', 'False', 'ReadinessGatesNotReady', 'gate "lb" is not True')] },
      }),
      CART,
      'not ready',
      'gate "lb"',
    ],
    'an eviction for its own disk use': [
      app('cart', {
        pods: [{}, evicted('Pod ephemeral local storage usage exceeds the total limit of containers 1Gi')],
        replicas: 1,
      }),
      CART,
      'too much disk',
      '1Gi',
    ],
    'a finalizer': [
      app('db', {
        kind: 'StatefulSet',
        pods: [{ metadata: { deletionTimestamp: ago(30), finalizers: ['example.com/backup'] } }],
      }),
      'StatefulSet/db',
      'terminating',
      'example.com/backup',
    ],
    'a bare pod': [[pod('debug', template('debug'), undefined, crashing())], 'Pod/debug', 'crashes', '6 restarts'],
    "an operator's pod": [
      [pod('pg-1', template('pg'), object('Cluster', 'pg'), crashing())],
      'Cluster/pg',
      'crashes',
      '6 restarts',
    ],
    'a DaemonSet': [
      app('agent', { kind: 'DaemonSet', pods: [{}, crashing()] }),
      'DaemonSet/agent',
      '1 of 2 pods',
      'exit code 1',
    ],
  },
  'only in a log': {
    RBAC: [
      app('cart'),
      CART,
      'permission',
      'cannot list',
      { 'cart-r2-0': thrice('pods is forbidden: User "system:serviceaccount:shop:cart" cannot list resource') },
    ],
    'a full disk': [
      app('cart'),
      CART,
      'disk is full',
      'No space',
      { 'cart-r2-0': thrice('write /data/1: No space left on device') },
    ],
    'a server that refuses writes, among requests': [
      [calling('cart', 'db'), app('db')],
      'Deployment/db',
      'refuses writes',
      'READONLY',
      { 'cart-r2-0': thrice("READONLY You can't write against a replica\nserving /cart") },
    ],
    'a database that says so itself': [
      [cart(crashing()), app('db', { kind: 'StatefulSet' })],
      'StatefulSet/db',
      'no connections left',
      'Too many',
      { 'cart-r2-0': 'Too many connections\n', 'db-0': thrice('Too many connections') },
    ],
    'errors after a rollout': [
      app('cart', { was: { image: 'cart:0' } }),
      CART,
      'after a rollout',
      'no price',
      { 'cart-r2-0': thrice('ERROR no price\nERROR no price') },
    ],
    'a wrong password': [
      app('cart'),
      CART,
      'credentials',
      'authentication failed',
      { 'cart-r2-0': thrice('password authentication failed for user "cart"') },
    ],
    'a database with no connections left': [
      [app('cart'), app('db')],
      'Deployment/db',
      'no connections left',
      'too many',
      { 'cart-r2-0': thrice('db:5432: sorry, too many clients already') },
    ],
  },
  nodes: {
    'a dead kubelet': [[notReady(), cart(onNode2(unready()))], 'Node/node-2', 'stopped reporting', 'Kubelet stopped'],
    'a dead node that a pod is tied to': [
      [
        notReady({ spec: { taints: [{ key: 'node.kubernetes.io/unreachable' }] } }),
        unplaced('1 node(s) had untolerated taint {node.kubernetes.io/unreachable: }'),
      ],
      'Node/node-2',
      'stopped',
      'Kubelet',
    ],
    'disk pressure': [
      [
        node('node-2', { status: { conditions: [{}, condition('DiskPressure', 'True', 'KubeletHasDiskPressure')] } }),
        cart(onNode2(evicted('The node was low on resource'))),
      ],
      'Node/node-2',
      'DiskPressure',
      'KubeletHas',
    ],
    'a broken network plugin': [
      ['cart', 'pay'].flatMap((name) => [
        ...app(name, { pods: [onNode2(waiting('ContainerCreating'))] }),
        event(`Pod/${name}-r2-0`, 'FailedCreatePodSandBox', 'no IP addresses available'),
      ]),
      'Node/node-2',
      '2 workloads',
      'no IP',
    ],
    'a node whose pods nobody reaches': [
      [
        ['cart', 'pay'].flatMap((name) => app(name, { pods: [onNode2()] })),
        app('front'),
        app('ads', { pods: [{ spec: { nodeName: 'node-3' } }] }),
      ].flat(),
      'Node/node-2',
      'one end',
      'timeout',
      { 'front-r2-0': thrice('dial tcp cart:80: i/o timeout'), 'ads-r2-0': thrice('dial tcp pay:80: i/o timeout') },
    ],
    'a kubelet that has only just died': [
      cart(onNode2()),
      'Node/node-2',
      'does not answer',
      '10250',
      { 'cart-r2-0': { error: 'dial tcp 10.0.0.2:10250: connect: connection refused' } },
    ],
    'kube-proxy': [
      [
        cart(onNode2()),
        inSystem(
          app('kube-proxy', {
            kind: 'DaemonSet',
            pods: [onNode2(crashing())],
            spec: { hostNetwork: true, priorityClassName: 'system-node-critical' },
          }),
        ),
      ],
      'Node/node-2',
      'kube-proxy',
      'ContainersNotReady',
      { 'cart-r2-0': thrice('dial tcp 10.96.0.7:80: i/o timeout') },
    ],
  },
  routing: {
    'a selector': [app('cart', { service: { selector: { app: 'basket' } } }), CART, 'selects no pods', 'app=basket'],
    'a selector, of a Service with another name': [
      [app('cart', { service: null }), service('checkout', { selector: { app: 'cart-v2' } })],
      CART,
      'Service checkout',
      'app=cart',
    ],
    "another workload's selector": [
      app('cart', { service: { selector: { app: 'web' } } }),
      CART,
      'pods of web',
      'app=web',
    ],
    'a deleted workload': [[service('ledger'), calling('front', 'ledger')], 'Service/ledger', 'no pods', 'app=ledger'],
    'a Service with no selector and no addresses': [
      [service('ledger', { selector: undefined }), calling('front', 'ledger')],
      'Service/ledger',
      'no endpoints',
      'EndpointSlice',
    ],
    'a target port': [app('cart', { service: { ports: [{ targetPort: 8081 }] } }), CART, 'port', '8081'],
    "a port's name": [app('cart', { service: { ports: [{ targetPort: 'grpc' }] } }), CART, 'port', 'grpc'],
    'a protocol': [app('cart', { service: { ports: [{ protocol: 'UDP' }] } }), CART, 'protocol', 'UDP'],
    "a caller's port": [
      [app('cart'), calling('front', 'cart.shop.svc.cluster.local:81')],
      'Deployment/front',
      'port 81',
      'has port 80',
    ],
    "a Service's port": [
      [app('cart'), calling('front', 'cart:81'), calling('pay', 'cart:81')],
      CART,
      'lacks port 81',
      'cart:81',
    ],
    "a caller's host": [
      calling('front', 'basket', { was: env({ BACKEND_URL: 'http://web' }) }),
      'Deployment/front',
      'no such Service',
      'BACKEND_URL has basket',
    ],
    'a host in a ConfigMap': [
      [
        app('cart', { container: { envFrom: [{ configMapRef: { name: 'cart' } }] } }),
        object('ConfigMap', 'cart', { data: { WEB_HOST: 'web-old', WEB_PORT: '80' } }),
      ],
      CART,
      'there is web',
      'WEB_HOST',
    ],
    'a deleted Service': [
      [app('cart', { service: null }), calling('front', 'cart')],
      CART,
      'no Service',
      'BACKEND_URL',
    ],
    'no load balancer': [
      [
        app('cart', { service: { type: 'LoadBalancer' } }),
        event('Service/cart', 'SyncLoadBalancerFailed', 'no subnets'),
      ],
      CART,
      'load balancer',
      'no subnets',
    ],
    "an Ingress's port": [[app('cart'), ingress('cart', 443)], CART, 'Ingress front', 'cart:443'],
    "an Ingress's Service": [[ingress('gone', 80)], 'Ingress/front', 'does not exist', 'gone:80'],
    'a DNS policy': [calling('cart', 'web', { spec: { dnsPolicy: 'Default' } }), CART, 'DNS', 'dnsPolicy Default'],
    'name servers of its own': [
      cart(
        { metadata: { creationTimestamp: ago(3) } },
        { spec: { dnsPolicy: 'None', dnsConfig: { nameservers: ['192.0.2.1'] } } },
      ),
      CART,
      'DNS',
      '192.0.2.1',
    ],
    'a host alias': [
      calling('cart', 'web', { spec: { hostAliases: [{ ip: '10.9.9.9', hostnames: ['web'] }] } }),
      CART,
      'hostAliases',
      '10.9.9.9',
    ],
    "the cluster's DNS": [
      [app('cart'), inSystem(app('coredns', { pods: [], more: { metadata: { labels: { 'k8s-app': 'kube-dns' } } } }))],
      'Deployment/coredns',
      'DNS',
      '0 of 0',
      { 'cart-r2-0': NO_NAME },
    ],
    'a policy that lets nothing in': [[app('cart'), policy({})], CART, 'fence', 'traffic to it'],
    'a policy that leaves out a caller': [
      [
        app('cart'),
        calling('front', 'cart'),
        policy({ ingress: [{ from: [{ podSelector: { matchLabels: { app: 'web' } } }] }] }),
      ],
      CART,
      'from front',
      'app=cart',
    ],
    'a policy with the wrong port': [
      [app('cart'), policy({ ingress: [{ ports: [{ port: 80 }] }] })],
      CART,
      'ports',
      'fence',
    ],
    'a policy that forgets DNS': [
      [calling('cart', 'web'), policy({ policyTypes: ['Egress'], egress: [{ ports: [{ port: 8080 }] }] })],
      CART,
      'DNS',
      'fence',
    ],
  },
  controllers: {
    'scaled to zero': [app('cart', { pods: [] }), CART, 'scaled to zero', 'replicas: 0'],
    'a paused rollout': [
      app('cart', { more: { spec: { paused: true }, status: { updatedReplicas: 0 } } }),
      CART,
      'paused',
      '0 of 1',
    ],
    'a stuck rollout': [
      app('cart', {
        more: { status: { conditions: [condition('Progressing', 'False', 'ProgressDeadlineExceeded', 'timed out')] } },
      }),
      CART,
      'stuck',
      'timed out',
    ],
    'pods that nobody creates': [app('cart', { pods: [], replicas: 2 }), CART, 'does not create', '0 of 2'],
    'a Job past its deadline': [
      [job('export', condition('Failed', 'True', 'DeadlineExceeded', 'active longer than deadline'))],
      'Job/export',
      'failed',
      'deadline',
    ],
    "a CronJob's last Job": [
      [nightly, failedJob, pod('nightly-2-x', template('nightly'), failedJob, ended)],
      'CronJob/nightly',
      'exit code 2',
      'no bucket',
      { 'nightly-2-x': 'fatal: no bucket\n' },
    ],
    'an autoscaler without metrics': [
      [app('cart'), scaler(condition('ScalingActive', 'False', 'FailedGetResourceMetric', 'missing request for cpu'))],
      CART,
      'autoscaler',
      'missing request',
    ],
    'an autoscaler at its maximum': [
      [app('cart'), scaler(condition('ScalingLimited', 'True', 'TooManyReplicas'))],
      CART,
      'maximum of 4',
      'TooMany',
    ],
    'a budget that holds up a drain': [
      [
        cart(onNode2()),
        node('node-2', { spec: { unschedulable: true } }),
        object('PodDisruptionBudget', 'keep', {
          spec: { selector: { matchLabels: { app: 'cart' } } },
          status: { disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1 },
        }),
      ],
      CART,
      'budget keep',
      '0 disruptions',
    ],
  },
};

describe.each(Object.entries(FAULTS))('inspect finds a fault of %s', (_, cases) => {
  test.each(Object.entries(cases))('%s', async (_, [objects, first, cause, evidence, logs]) => {
    const found = await (await rig([...app('web'), ...objects], { logs })).inspect();
    expect(named(found)[0]).toBe(first);
    expect(found.findings[0]).toMatchObject({
      cause: expect.stringContaining(cause),
      evidence: expect.stringContaining(evidence),
    });
    expect(named(found)).not.toContain('Deployment/web');
  });
});

describe('inspect puts no victim ahead of its cause', () => {
  const db = (changes) => app('db', { kind: 'StatefulSet', pods: [changes] });

  test('along the addresses in their settings, even when it is asked about the victim', async () => {
    const { inspect } = await rig([
      calling('a-front', 'cart', { pods: [crashing(), crashing()] }),
      calling('cart', 'db', { pods: [unready()] }),
      db(unready()),
    ]);
    for (const input of [{}, { workload: 'a-front' }, { pod: 'a-front-r2-1' }]) {
      expect(named(await inspect(input))).toEqual(['StatefulSet/db', CART, 'Deployment/a-front']);
    }
  });

  test('by the address in its log', async () => {
    const objects = [cart(crashing()), app('db', { pods: [], service: { clusterIP: '10.96.0.9' } })];
    const found = await (
      await rig(objects, { logs: { 'cart-r2-0': 'dial tcp 10.96.0.9:80: connect: connection refused\n' } })
    ).inspect();
    expect(named(found)).toEqual(['Deployment/db', CART]);
    expect(found.findings[1].cause).toContain('likely because of Deployment db');
  });

  test('but a crash of its own is not put down to a dependency, nor to a node that is merely short of disk', async () => {
    const short = node('node-1', { status: { conditions: [{}, condition('DiskPressure', 'True')] } });
    const objects = [calling('cart', 'db', { pods: [crashing()] }), db(unready()), short];
    const { inspect } = await rig(objects, { logs: { 'cart-r2-0': 'panic: nil map\n' } });
    expect(named(await inspect())).toEqual([CART, 'StatefulSet/db', 'Node/node-1']);
  });

  test('and what has been broken for days comes after what has just broken', async () => {
    const old = merged(waiting('ErrImagePull'), { status: { conditions: [{ lastTransitionTime: ago(9000) }] } });
    const { inspect } = await rig([app('a-legacy', { pods: [old] }), cart(unready())]);
    expect(named(await inspect())).toEqual([CART, 'Deployment/a-legacy']);
    expect(named(await inspect({ workload: 'a-legacy' }))).toEqual(['Deployment/a-legacy', CART]);
  });

  test('and names the Deployment even where ReplicaSets may not be listed', async () => {
    const intercept = ({ path }) => (/replicasets|deployments/.test(path) ? refuse(403, 'forbidden') : undefined);
    expect(named(await (await rig(cart(crashing()), { intercept })).inspect())).toEqual([CART]);
  });
});
