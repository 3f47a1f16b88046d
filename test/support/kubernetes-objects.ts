// Objects of the namespace `shop`, as an API server lists them. Each builder gives a healthy one, which `more` changes.
/** Tables of objects are built long before their tests run, so all ages count from one moment. */
export const NOW = Date.now();
export const ago = (minutes) => new Date(NOW - minutes * 60_000).toISOString();

const DAY = 24 * 60;

/** Maps are merged, and so are lists of maps, item by item. An empty list or `undefined` takes a value away. */
export function merged(base, more) {
  const isMergeable = (value) => typeof value === 'object' && value !== null && value.length !== 0;
  if (!isMergeable(base) || !isMergeable(more)) return more;
  const result = Array.isArray(base) ? [...base] : { ...base };
  for (const [key, value] of Object.entries(more)) result[key] = merged(base[key], value);
  return result;
}

export function object(kind, name, more = {}) {
  const namespace = kind === 'Node' ? undefined : 'shop';
  return merged({ kind, metadata: { name, namespace, uid: `${kind}-${name}`, creationTimestamp: ago(DAY) } }, more);
}

export const ownedBy = ({ kind, metadata: { name, uid } }) => [{ kind, name, uid, controller: true }];

export const condition = (type, status, reason, message, minutes = 3) => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime: ago(minutes),
});

export const node = (name, more = {}) =>
  merged(object('Node', name, { status: { conditions: [condition('Ready', 'True', 'KubeletReady', '', DAY)] } }), more);

export function template(name, container = {}, spec = {}) {
  const main = { name: 'app', image: `registry.example/${name}:1`, ports: [{ name: 'http', containerPort: 8080 }] };
  return { metadata: { labels: { app: name } }, spec: { containers: [merged(main, container)], ...spec } };
}

export function pod(name, from, owner, more = {}) {
  const running = { ready: true, started: true, restartCount: 0, state: { running: { startedAt: ago(DAY) } } };
  const healthy = object('Pod', name, {
    metadata: { labels: from.metadata.labels, ownerReferences: owner && ownedBy(owner) },
    spec: { nodeName: 'node-1', ...from.spec },
    status: {
      phase: 'Running',
      conditions: [condition('Ready', 'True', undefined, undefined, DAY)],
      containerStatuses: from.spec.containers.map((each) => ({ name: each.name, ...running })),
    },
  });
  return merged(healthy, more);
}

export const service = (name, spec = {}) =>
  object('Service', name, { spec: merged({ selector: { app: name }, ports: [{ port: 80, targetPort: 8080 }] }, spec) });

export function replicaSet(owner, revision, from, minutes = DAY) {
  return object('ReplicaSet', `${owner.metadata.name}-r${revision}`, {
    metadata: {
      creationTimestamp: ago(minutes),
      labels: from.metadata.labels,
      annotations: { 'deployment.kubernetes.io/revision': String(revision) },
      ownerReferences: ownedBy(owner),
    },
    spec: { template: merged(from, { metadata: { labels: { 'pod-template-hash': `r${revision}` } } }) },
  });
}

/**
 * A workload with its pods and its Service. `pods` has each pod's changes, `container` and `spec` the template's, and
 * `was` those of the container before a rollout five minutes ago. With `service: null` it has none.
 */
export function app(name, options = {}) {
  const {
    kind = 'Deployment',
    pods = [{}],
    replicas = pods.length,
    container,
    spec,
    was,
    more = {},
    set = {},
  } = options;
  const from = template(name, container, spec);
  const ready = pods.filter(({ status }) => (status?.conditions?.[0].status ?? 'True') === 'True').length;
  const counts = {
    replicas: pods.length,
    updatedReplicas: pods.length,
    readyReplicas: ready,
    availableReplicas: ready,
  };
  const healthy = object(kind, name, {
    metadata: { generation: 1 },
    spec: { replicas, selector: { matchLabels: { app: name } }, template: from },
    status: { observedGeneration: 1, ...counts },
  });
  const workload = merged(healthy, more);
  const sets = kind === 'Deployment' ? [merged(replicaSet(workload, 2, from, was ? 5 : DAY), set)] : [];
  if (was) sets.push(replicaSet(workload, 1, template(name, was, spec)));
  const [owner = workload] = sets;
  return [
    workload,
    ...sets,
    ...pods.map((changes, index) =>
      pod(`${owner.metadata.name}-${index}`, sets[0]?.spec.template ?? from, owner, changes),
    ),
    ...(options.service === null ? [] : [service(name, options.service)]),
  ];
}

/** The changes to a pod whose first container is in this state. */
export const unready = (status, phase = 'Running') => ({
  status: {
    phase,
    conditions: [condition('Ready', 'False', 'ContainersNotReady')],
    containerStatuses: [{ ready: false, ...status }],
  },
});

export const waiting = (reason, message) =>
  unready({ state: { running: undefined, waiting: { reason, message } } }, 'Pending');

export const crashing = (exitCode = 1, reason = 'Error', message = undefined) =>
  unready({
    restartCount: 6,
    state: { running: undefined, waiting: { reason: 'CrashLoopBackOff' } },
    lastState: { terminated: { exitCode, reason, message, startedAt: ago(1.1), finishedAt: ago(1) } },
  });

export const pending = (message, reason = 'Unschedulable') => ({
  metadata: { creationTimestamp: ago(3) },
  spec: { nodeName: undefined },
  status: {
    phase: 'Pending',
    conditions: [message ? condition('PodScheduled', 'False', reason, message) : condition('Ready', 'False')],
    containerStatuses: [],
  },
});

/** `about` is `Kind/name`. */
export function event(about, reason, message, more = {}) {
  const [kind, name] = about.split('/');
  const fields = {
    type: 'Warning',
    reason,
    message,
    count: 4,
    lastTimestamp: ago(0.5),
    involvedObject: { kind, name },
  };
  return object('Event', `${name}.${reason}`, merged(fields, more));
}
