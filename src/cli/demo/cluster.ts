// The objects of the demo's scripted cluster, in which one of checkout's pods runs a release that cannot start.
import { isoTime } from '../../base/text.js';

const NAME = 'checkout';
const RELEASES = ['v2.13.2', 'v2.14.0'];
const MINUTE_MS = 60_000;
const DAY_MINUTES = 1440;
export const BROKEN_FOR_MS = 9 * MINUTE_MS;

export const CRASH_LOG = `checkout v2.14.0 is starting
FATAL cannot reach postgres://checkout:made-up-password@payments-db:5433/payments: connection refused
`;

/** By resource, as in `pods`. */
export function clusterObjects(now: number): Record<string, object[]> {
  const ago = (minutes: number): string => isoTime(now - minutes * MINUTE_MS);
  const labels = { app: NAME };
  const metadata = (name: string, minutes: number, more: object = {}): object => ({
    name,
    namespace: 'shop',
    uid: name,
    labels,
    creationTimestamp: ago(minutes),
    ...more,
  });
  const ownedBy = (kind: string, name: string): object => ({
    ownerReferences: [{ kind, name, uid: name, controller: true }],
  });
  const templateOf = (release: number): { metadata: object; spec: object } => ({
    metadata: { labels },
    spec: { containers: [{ name: NAME, image: `scripted/${NAME}:${RELEASES[release] ?? ''}` }] },
  });
  const ageOf = (release: number): number => (release ? BROKEN_FOR_MS / MINUTE_MS : 3 * DAY_MINUTES);
  const crashing = {
    ready: false,
    restartCount: 6,
    state: { waiting: { reason: 'CrashLoopBackOff' } },
    lastState: { terminated: { exitCode: 1, reason: 'Error', startedAt: ago(1.1), finishedAt: ago(1) } },
  };
  const running = { ready: true, restartCount: 0, state: { running: { startedAt: ago(ageOf(0)) } } };

  return {
    deployments: [
      {
        metadata: metadata(NAME, ageOf(0), { generation: 2 }),
        spec: { replicas: 3, selector: { matchLabels: labels }, template: templateOf(1) },
        status: { observedGeneration: 2, replicas: 3, updatedReplicas: 1, readyReplicas: 2, availableReplicas: 2 },
      },
    ],
    replicasets: [0, 1].map((release) => ({
      metadata: metadata(`${NAME}-${release}`, ageOf(release), {
        ...ownedBy('Deployment', NAME),
        annotations: { 'deployment.kubernetes.io/revision': String(release + 1) },
      }),
      spec: { template: templateOf(release) },
    })),
    pods: [0, 0, 1].map((release, index) => ({
      metadata: metadata(`${NAME}-${release}-${index}`, ageOf(release), ownedBy('ReplicaSet', `${NAME}-${release}`)),
      spec: templateOf(release).spec,
      status: {
        phase: 'Running',
        conditions: [{ type: 'Ready', status: release ? 'False' : 'True', lastTransitionTime: ago(ageOf(release)) }],
        containerStatuses: [{ name: NAME, ...(release ? crashing : running) }],
      },
    })),
  };
}
