// Scores kubernetes/inspect on recorded incidents, and times it as a namespace grows. docs/kubernetes.md describes the data.
import { startKubernetes } from '../test/support/kubernetes.js';
import { app, crashing, node } from '../test/support/kubernetes-objects.js';
import { median, medianOf, printTable } from './measure.js';
import { builtSource, halfOf, readRecorded } from './recorded.js';

const { lines, truth } = readRecorded('bench:inspect');
const cluster = await startKubernetes();
const source = await builtSource('kubernetes', { kubeconfig: cluster.kubeconfig });
const inspect = async (namespace) => {
  cluster.requests = [];
  return (await source.tools.inspect({ namespace }, { signal: AbortSignal.timeout(60_000), labels: {} })).data;
};

/** Serves a case as if it had been captured just now. */
function load({ captured_at, items, logs }) {
  const shift = Date.now() - Date.parse(captured_at);
  const moved = (_, value) =>
    /^\d{4}-\d\d-\d\dT[\d:]{8}Z$/.test(typeof value === 'string' ? value : '')
      ? new Date(Date.parse(value) + shift).toISOString()
      : value;
  cluster.objects = JSON.parse(JSON.stringify(items), moved);
  cluster.logs = {};
  for (const { metadata, spec } of items.filter(({ kind }) => kind === 'Pod')) {
    const { containers, ...first } = logs[metadata.name] ?? {};
    for (const [name, log] of Object.entries({ [spec.containers[0].name]: first, ...containers })) {
      cluster.logs[`${metadata.name}/${name}`] = { ...log, previous: log.previous || log.current, error: first.error };
    }
  }
}

/** The plain rule: the workload of the first pod that is not ready, or else the first Deployment that is short of replicas. */
function plainRule({ items }) {
  const isReady = ({ status }) => status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
  const ownerOf = (object) => {
    const [owner] = object.metadata.ownerReferences ?? [];
    const above = owner && items.find(({ kind, metadata }) => kind === owner.kind && metadata.name === owner.name);
    return above ? ownerOf(above) : object;
  };
  const found =
    items.find((each) => each.kind === 'Pod' && !isReady(each)) ??
    items.find(({ kind, spec, status }) => kind === 'Deployment' && (status.readyReplicas ?? 0) < spec.replicas);
  return found ? `app/${ownerOf(found).metadata.name}` : null;
}

const labelOf = ({ kind, name }) =>
  `${{ Node: 'node', Namespace: 'namespace', Deployment: 'app', StatefulSet: 'app', DaemonSet: 'app' }[kind] ?? kind}/${name}`;

async function score() {
  const results = [];
  for (const line of lines) {
    const recorded = JSON.parse(line);
    const { category, object } = truth[recorded.id];
    load(recorded);
    const began = performance.now();
    const [first] = (await inspect(recorded.namespace)).findings;
    const ms = performance.now() - began;
    const groups = object
      ? [`Faults: ${category}`, halfOf(recorded.id), 'All faults']
      : [undefined, undefined, 'Healthy: finds nothing'];
    results.push({
      groups,
      ms,
      right: [plainRule(recorded), first ? labelOf(first) : null].map((named) => named === object),
    });
  }
  const names = [0, 1, 2].flatMap((place) => [...new Set(results.flatMap(({ groups }) => groups[place] ?? []))].sort());
  printTable('The faulty object first', [
    ['Cases', 'Count', 'Plain rule', '`inspect`', 'Median (ms)'],
    ...names.map((name) => {
      const own = results.filter(({ groups }) => groups.includes(name));
      const share = (way) => (own.filter(({ right }) => right[way]).length / own.length).toFixed(2);
      return [name, String(own.length), share(0), share(1), median(own.map(({ ms }) => ms))];
    }),
  ]);
}

/** Workloads of two pods, each of which calls the next. With no fault it reads the most logs. */
async function time() {
  const log = 'level=info msg="request served" path=/api/cart status=200 took=12ms\n'.repeat(100);
  const rows = [];
  for (const pods of [50, 2000]) {
    for (const [state, last] of [
      ['none', {}],
      ['a crash', crashing()],
    ]) {
      const apps = Array.from({ length: pods / 2 }, (_, index) => {
        const env = index + 1 < pods / 2 ? [{ name: 'NEXT_URL', value: `http://app${index + 1}` }] : [];
        return app(`app${index}`, { container: { env }, pods: [{}, index + 1 < pods / 2 ? {} : last] });
      });
      cluster.objects = [...apps.flat(), node('node-1')];
      cluster.logs = Object.fromEntries(cluster.objects.map(({ metadata }) => [metadata.name, log]));
      const before = process.cpuUsage();
      const ms = await medianOf(9, () => inspect('shop'));
      const { user, system } = process.cpuUsage(before);
      rows.push([String(pods), state, ms, (user + system) / 9000, String(cluster.requests.length)]);
    }
  }
  printTable('One inspection, with the stand-in server in the same process', [
    ['Pods', 'Fault', 'Time (ms)', 'CPU (ms)', 'Requests'],
    ...rows,
  ]);
}

try {
  await score();
  await time();
} finally {
  await source.close();
  await cluster.close();
}
