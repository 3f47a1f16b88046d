// A real API server with its own CA, real controllers, and only the access that deploy/ gives. No pod runs: the test
// reports each pod's state and serves its log, as a kubelet would. The model and Slack are stand-ins.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import https from 'node:https';
import { resolve } from 'node:path';
import { beforeAll, expect, jest, test } from '@jest/globals';
import { parse, parseAllDocuments } from 'yaml';
import { KINDS, resourceOf } from '../../src/executors/sources/kubernetes/kinds.js';
import { kubeconfigOf } from '../support/kubernetes.js';
import { freePort } from '../support/programs.js';
import { answer, startProvider } from '../support/provider.js';
import { scratch } from '../support/scratch.js';
import { startSlack } from '../support/slack.js';

import { runCommand, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { use } from '../support/use.js';
import { startAlerting } from './alerting.js';
import { startCluster } from './deploy/cluster.js';

jest.setTimeout(180_000);

const [READING, WRITING] = ['reading', 'writing'].map((name) => resolve(`deploy/kubernetes/${name}.yaml`));
const STARTER = readFileSync('pipelines/crash-loop-restart.yaml', 'utf8');
const LOG = 'starting\nFATAL cannot take the lock, as in-the-spec-1\n';
const METRIC = 'kube_pod_container_status_waiting_reason';
const RULE = {
  alert: 'KubePodCrashLooping',
  expr: `${METRIC}{reason="CrashLoopBackOff"} >= 1`,
  labels: { severity: 'warning' },
};

let cluster, controllers, files, account;

const inShop = (args, input) => cluster.kubectl(['-n', 'shop', ...args], input);
const read = async (...what) => JSON.parse(await inShop(['get', ...what, '-o', 'json']));
const podsOf = async (name) =>
  (await read('pods', '-l', `app=${name}`)).items.filter(({ metadata }) => !metadata.deletionTimestamp);

async function create(kind, name, more = {}) {
  const labels = { app: name };
  const containers = [{ name: 'app', image: 'app:1', env: [{ name: 'PASSWORD', value: 'in-the-spec-1' }] }];
  const template = { metadata: { labels }, spec: { nodeName: 'node-1', terminationGracePeriodSeconds: 0, containers } };
  const object = {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name },
    spec: { selector: { matchLabels: labels }, template, ...more },
  };
  await inShop(['create', '-f', '-'], JSON.stringify(object));
}

function report({ metadata }, ready) {
  const state = ready ? { running: {} } : { waiting: { reason: 'CrashLoopBackOff' } };
  const lastState = ready ? {} : { terminated: { exitCode: 1, reason: 'Error', containerID: 'test://1' } };
  const container = { name: 'app', image: 'app:1', imageID: '', ready, restartCount: ready ? 0 : 5, state, lastState };
  const conditions = [{ type: 'Ready', status: ready ? 'True' : 'False' }];
  const patch = JSON.stringify({ status: { phase: 'Running', conditions, containerStatuses: [container] } });
  return inShop(['patch', 'pod', metadata.name, '--subresource=status', '-p', patch]);
}

/** Resolves to its port. */
async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  await use({ close: () => server.close().closeAllConnections() });
  return server.address().port;
}

async function addNode() {
  const [cert, key] = ['crt', 'key'].map((ending) => readFileSync(cluster.certificate.replace(/crt$/, ending)));
  const kubelet = await listen(https.createServer({ cert, key }, (_, response) => response.end(LOG)));
  const status = {
    conditions: [{ type: 'Ready', status: 'True' }],
    addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
    daemonEndpoints: { kubeletEndpoint: { Port: kubelet } },
  };
  await cluster.kubectl(
    ['create', '-f', '-'],
    JSON.stringify({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'node-1' }, status }),
  );
}

/** The built command, with a kubeconfig. */
function command(args, kubeconfig = account) {
  const config = {
    auth: { senders: [{ name: 'a', token: 'a-sender-token' }] },
    sources: { kubernetes: { kubeconfig } },
    providers: { main: { type: 'anthropic' } },
    agents: { triage: { model: 'main/any' } },
  };
  files.write('config/tocsin.yaml', JSON.stringify(config));
  return runCommand(args, { cwd: files.dir });
}

async function tool(name, input, ...flags) {
  const { code, stdout, stderr } = await command([
    'tool',
    `kubernetes/${name}`,
    '--json',
    '--input',
    JSON.stringify({ namespace: 'shop', ...input }),
    ...flags,
  ]);
  if (code !== 0) throw new Error(stdout + stderr);
  return JSON.parse(stdout);
}

async function kubeconfigFor(name, server = { 'certificate-authority': cluster.certificate }) {
  const token = (await cluster.kubectl(['-n', 'tocsin', 'create', 'token', name])).trim();
  return files.write(
    `${name}-${Object.keys(server)}.kubeconfig`,
    kubeconfigOf({ server: cluster.url, ...server }, { token }),
  );
}

beforeAll(async () => {
  cluster = await startCluster();
  files = await use(scratch({ 'pipelines/crash-loop-restart.yaml': STARTER }));
  for (const name of ['shop', 'tocsin']) await cluster.kubectl(['create', 'namespace', name]);
  await cluster.kubectl(['apply', '-f', READING, '-f', WRITING]);
  await cluster.kubectl(/# +kubectl (.*)/.exec(readFileSync(WRITING, 'utf8'))[1].split(' '));
  await addNode();
  controllers = await cluster.startControllers();
  account = await kubeconfigFor('tocsin');
}, 120_000);

test("from Prometheus's alert to an approved restart, with the pod's own account", async () => {
  await create('Deployment', 'cart', { replicas: 2 });
  await create('Deployment', 'web');
  await controllers.until('the pods', async () => (await read('pods', '-l', 'app in (cart,web)')).items.length === 3);
  const crashing = await podsOf('cart');
  await Promise.all([...crashing.map((pod) => report(pod, false)), report((await podsOf('web'))[0], true)]);
  // As kube-state-metrics has it.
  let scraped = crashing;
  const exporter = await listen(
    createServer((_, response) => {
      const lines = scraped.map(
        ({ metadata: { name, uid } }) =>
          `${METRIC}{namespace="shop",pod="${name}",uid="${uid}",container="app",reason="CrashLoopBackOff"} 1\n`,
      );
      response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4' }).end(lines.join(''));
    }),
  );

  const mounted = await use(
    scratch({
      token: JSON.parse(readFileSync(account, 'utf8')).users[0].user.token,
      'ca.crt': readFileSync(cluster.certificate),
      namespace: 'tocsin',
    }),
  );
  const [slack, alertmanager] = [await use(startSlack()), `127.0.0.1:${await freePort()}`];
  const model = await use(startProvider(() => answer(0.9, 'It holds a stale lock.', { restart: true })));
  const tocsin = await use(
    startTocsin({
      pipelines: { 'crash-loop-restart': STARTER },
      config: {
        ...model.config,
        sources: parse(readFileSync('deploy/tocsin.yaml', 'utf8')).sources,
        slack: slack.socketConfig,
        approvals: { approvers: ['U0ANA'] },
        alertmanager: { url: `http://${alertmanager}` },
      },
      nodeArgs: ['--import', resolve('test/integration/deploy/as-pod.mjs')],
      env: {
        POD_ACCOUNT: mounted.dir,
        KUBERNETES_SERVICE_HOST: '127.0.0.1',
        KUBERNETES_SERVICE_PORT: new URL(cluster.url).port,
      },
    }),
  );
  const prometheus = await startAlerting({
    tocsin,
    alertmanager,
    target: `127.0.0.1:${exporter}`,
    rule: RULE,
    groupBy: ['namespace'],
    groupWait: '1s',
  });

  await until('an approval', async () => (await tocsin.all('approvals', 'status=pending')).length > 0, 60_000);
  const request = await slack.waitFor('Restart shop/cart?');
  expect(request.body).toContain("tocsin's own cluster");
  await until('the evidence on the card', () => slack.cards[0].body.includes('FATAL cannot take the lock'));
  expect(model.requests[0].prompt).toContain('Deployment cart: container app crashes with exit code 1');
  expect((await read('deployment', 'cart')).metadata.generation).toBe(1);

  await slack.click(request, 'Approve', 'U0ANA');
  const [{ run_id }] = await tocsin.all('approvals');
  const run = await controllers.until('the run to see the new pods ready', async () => {
    for (const pod of await podsOf('cart')) if (pod.status.phase === 'Pending') await report(pod, true);
    const found = await tocsin.get(`/api/runs/${run_id}`);
    return found.finished_at && found;
  });
  expect(run).toMatchObject({ status: 'completed', step_statuses: { 'per-workload/0/restart': 'completed' } });
  expect((await read('deployments', 'cart', 'web')).items.map(({ metadata }) => metadata.generation)).toEqual([2, 1]);
  scraped = [];
  await until('a green card', () => slack.cards[0].body.includes('large_green_circle'));
  expect(JSON.stringify([run, slack.cards, model.requests]) + tocsin.output()).not.toContain('in-the-spec');
  expect(slack.violations).toEqual([]);
  await Promise.all([prometheus.close(), tocsin.kill()]);
});

test.each(['Deployment', 'StatefulSet'])('scale and rollback change a %s', async (kind) => {
  const workload = kind.toLowerCase();
  const observed = (generation) =>
    controllers.until(
      `generation ${generation}`,
      async () => (await read(kind, workload)).status.observedGeneration === generation,
    );
  await create(kind, workload);
  await observed(1);
  const first = (await read(kind, workload)).spec.template;
  await inShop(['set', 'image', `${kind}/${workload}`, 'app=app:2']);
  await observed(2);
  expect((await tool('inspect', { workload })).rollouts[0]).toMatchObject({
    kind,
    revision: 2,
    changes: ['image: app:1 → app:2'],
  });

  expect(await tool('rollback', { workload }, '--write')).toMatchObject({ previous_revision: 2, revision: 1 });
  expect(await tool('scale', { workload, replicas: 3 }, '--write')).toMatchObject({ previous_replicas: 1 });
  const { spec } = await read(kind, workload);
  expect([spec.replicas, spec.template]).toEqual([3, first]);
});

test('inspect names the namespace whose quota refuses a pod', async () => {
  await cluster.kubectl(['create', 'namespace', 'tight']);
  await cluster.kubectl(['-n', 'tight', 'create', 'quota', 'team', '--hard=pods=0']);
  await controllers.until('the count', async () =>
    (await cluster.kubectl(['-n', 'tight', 'get', 'quota', '-o', 'json'])).includes('"used"'),
  );
  await cluster.kubectl(['-n', 'tight', 'create', 'deployment', 'cart', '--image=app:1']);
  await controllers.until('the refusal', async () =>
    (await cluster.kubectl(['-n', 'tight', 'get', 'rs', '-o', 'json'])).includes('exceeded quota'),
  );
  expect(await tool('inspect', { namespace: 'tight' })).toMatchObject({
    findings: [
      { kind: 'Namespace', name: 'tight' },
      { kind: 'Deployment', name: 'cart' },
    ],
    unseen: [],
  });
  expect((await tool('events', { namespace: 'tight', name: 'cart' })).events[0].message).toContain(
    'exceeded quota: team',
  );
  await expect(tool('restart', { namespace: 'tight', workload: 'cart' }, '--write')).rejects.toThrow('HTTP 403');
});

test('with a client certificate and the role in one namespace, it says what it cannot see', async () => {
  await cluster.kubectl(['create', 'namespace', 'team']);
  await cluster.kubectl('-n team create rolebinding visitor --clusterrole=tocsin-read --user=visitor'.split(' '));
  const server = { server: cluster.url, 'certificate-authority': cluster.certificate };
  const kubeconfig = files.write('visitor', kubeconfigOf(server, cluster.visitor, { namespace: 'team' }));
  const inspect = (namespace) =>
    command(['tool', 'kubernetes/inspect', '--input', JSON.stringify({ namespace })], kubeconfig);
  expect((await inspect('team')).stdout).toContain('Could not see nodes (forbidden)');
  expect(await inspect('shop')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('User "visitor" cannot list'),
  });
  expect((await command(['doctor', '--timeout=120'], kubeconfig)).stdout).toMatch(/warning .*though it may in team/);
});

test('the reading role has what the tools read, and nothing else', () => {
  const { rules } = parseAllDocuments(readFileSync(READING, 'utf8'))[0].toJS();
  const granted = rules.flatMap(({ apiGroups, resources, verbs }) =>
    resources.map((each) => `${verbs} ${apiGroups} ${each}`),
  );
  const needed = KINDS.map(resourceOf).map(({ group, plural }) => `get,list ${group.replace(/\/?v\d$/, '')} ${plural}`);
  expect(granted.sort()).toEqual([...needed, 'get  pods/log'].sort());
});

test('doctor says what an account may do, and refuses a certificate of another CA', async () => {
  const doctor = async (kubeconfig) => (await command(['doctor', '--timeout=120'], kubeconfig)).stdout;
  const shipped = await doctor(account);
  expect(shipped).toMatch(/may read every namespace[^]*may restart in shop\n/);
  expect(shipped).not.toContain('Secrets');
  expect(await doctor(cluster.kubeconfig)).toContain('may read Secrets');
  await cluster.kubectl(['-n', 'tocsin', 'create', 'serviceaccount', 'unbound']);
  expect(await doctor(await kubeconfigFor('unbound'))).toMatch(/may not read pods[^]*tocsin-read[^]*may not restart/);
  expect(await doctor(await kubeconfigFor('tocsin', {}))).toMatch(/self.signed certificate/);
});
