// Every kind that can be read. Secrets are not among them, and no path is made from any other text.
import { suggest } from '../../../base/nearest.js';
import { notSentError } from '../../errors.js';

interface Resource {
  /** With its version; the core group's is just `v1`. */
  group: string;
  plural: string;
  short?: string;
  isClusterWide?: true;
}

const RESOURCES = {
  Pod: { group: 'v1', plural: 'pods', short: 'po' },
  Service: { group: 'v1', plural: 'services', short: 'svc' },
  Endpoints: { group: 'v1', plural: 'endpoints', short: 'ep' },
  Event: { group: 'v1', plural: 'events', short: 'ev' },
  ConfigMap: { group: 'v1', plural: 'configmaps', short: 'cm' },
  ServiceAccount: { group: 'v1', plural: 'serviceaccounts', short: 'sa' },
  PersistentVolumeClaim: { group: 'v1', plural: 'persistentvolumeclaims', short: 'pvc' },
  ResourceQuota: { group: 'v1', plural: 'resourcequotas', short: 'quota' },
  LimitRange: { group: 'v1', plural: 'limitranges', short: 'limits' },
  Deployment: { group: 'apps/v1', plural: 'deployments', short: 'deploy' },
  ReplicaSet: { group: 'apps/v1', plural: 'replicasets', short: 'rs' },
  StatefulSet: { group: 'apps/v1', plural: 'statefulsets', short: 'sts' },
  DaemonSet: { group: 'apps/v1', plural: 'daemonsets', short: 'ds' },
  ControllerRevision: { group: 'apps/v1', plural: 'controllerrevisions' },
  Job: { group: 'batch/v1', plural: 'jobs' },
  CronJob: { group: 'batch/v1', plural: 'cronjobs', short: 'cj' },
  EndpointSlice: { group: 'discovery.k8s.io/v1', plural: 'endpointslices' },
  Ingress: { group: 'networking.k8s.io/v1', plural: 'ingresses', short: 'ing' },
  NetworkPolicy: { group: 'networking.k8s.io/v1', plural: 'networkpolicies', short: 'netpol' },
  HorizontalPodAutoscaler: { group: 'autoscaling/v2', plural: 'horizontalpodautoscalers', short: 'hpa' },
  PodDisruptionBudget: { group: 'policy/v1', plural: 'poddisruptionbudgets', short: 'pdb' },
  Node: { group: 'v1', plural: 'nodes', short: 'no', isClusterWide: true },
  Namespace: { group: 'v1', plural: 'namespaces', short: 'ns', isClusterWide: true },
  PersistentVolume: { group: 'v1', plural: 'persistentvolumes', short: 'pv', isClusterWide: true },
  StorageClass: { group: 'storage.k8s.io/v1', plural: 'storageclasses', short: 'sc', isClusterWide: true },
} satisfies Record<string, Resource>;

export type Kind = keyof typeof RESOURCES;

export const KINDS = Object.keys(RESOURCES) as Kind[];

export function resourceOf(kind: Kind): Resource {
  return RESOURCES[kind];
}

/** Takes kubectl's spellings too: `deploy`, `deployments`, `deployments.apps`. */
export function kindNamed(spelling: string): Kind {
  const [word = '', ...rest] = spelling.trim().toLowerCase().split('.');
  const found = KINDS.find((kind) => {
    const { group, plural, short } = resourceOf(kind);
    const isOfGroup = rest.length === 0 || group.startsWith(`${rest.join('.')}/`);
    return isOfGroup && [kind.toLowerCase(), plural, short].includes(word);
  });
  if (found) return found;
  if (/secret/i.test(spelling)) throw notSentError('Secrets are never read');
  throw notSentError(
    `the kind ${JSON.stringify(spelling)} cannot be read${suggest(word, KINDS) || `; these can: ${KINDS.join(', ')}`}`,
  );
}

/** Refuses what is no object's name, since `..` or `%2f` could lead to another resource. */
export function checkedName(name: string): string {
  if (/^[a-z\d]([\w.:-]{0,251}[a-z\d])?$/i.test(name)) return name;
  throw notSentError(`${JSON.stringify(name.slice(0, 100))} is not a Kubernetes name`);
}

export function pathOf(kind: Kind, namespace?: string, name?: string): string {
  const { group, plural, isClusterWide } = resourceOf(kind);
  const within = namespace === undefined || isClusterWide ? [] : ['namespaces', checkedName(namespace)];
  const named = name === undefined ? [] : [checkedName(name)];
  return ['', group === 'v1' ? 'api' : 'apis', group, ...within, plural, ...named].join('/');
}
