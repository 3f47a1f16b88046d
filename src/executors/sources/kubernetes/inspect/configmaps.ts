// The ConfigMaps that pods use: they hold addresses, and a change to one is a rollout of a kind.
import { ApiError, type KubeApi } from '../api.js';
import { type Container, containersOf, type Objects, type Template, timeOf } from '../objects.js';
import { type Snapshot, whyUnseen } from './snapshot.js';
import { newestFirst } from './workloads.js';

// They are read one by one, since a namespace's whole list can be hundreds of megabytes.
const MOST = 8;

export type ConfigMaps = Map<string, Objects['ConfigMap']>;

function namesIn(template: Template): string[] {
  return [
    ...containersOf(template).flatMap(({ env = [], envFrom = [] }) => [
      ...envFrom.map(({ configMapRef }) => configMapRef?.name),
      ...env.map(({ valueFrom }) => valueFrom?.configMapKeyRef?.name),
    ]),
    ...(template.spec?.volumes ?? []).map(({ configMap }) => configMap?.name),
  ].filter((name) => name !== undefined);
}

/** Those of the pods whose names begin with `near` come first, and then those of the newest pods. */
export async function readConfigMaps(
  api: KubeApi,
  { namespace, objects, gaps, once }: Snapshot,
  near: string | undefined,
  signal: AbortSignal,
): Promise<ConfigMaps> {
  const pods = objects.Pod.toSorted(newestFirst);
  const first = pods.filter(({ metadata }) => near !== undefined && metadata.name.startsWith(near));
  const found: ConfigMaps = new Map();
  const read = async (name: string): Promise<void> => {
    try {
      found.set(
        name,
        await once(`ConfigMap/${name}`, signal, (shared) => api.get('ConfigMap', namespace, name, shared)),
      );
    } catch (error) {
      // If a pod needs one that is missing, its own state says so.
      if (!(error instanceof ApiError && error.status === 404)) gaps.set('ConfigMap', whyUnseen(error));
    }
  };
  await Promise.all([...new Set([...first, ...pods].flatMap(namesIn))].slice(0, MOST).map(read));
  return found;
}

/** Each container's variables, with the values that its ConfigMaps give. */
export function variablesOf({ env = [], envFrom = [] }: Container, configMaps: ConfigMaps): Map<string, string> {
  const dataOf = (name: string | undefined): Map<string, string> =>
    new Map(Object.entries(configMaps.get(name ?? '')?.data ?? {}));
  return new Map([
    ...envFrom.flatMap(({ configMapRef, prefix = '' }) =>
      [...dataOf(configMapRef?.name)].map(([name, value]) => [prefix + name, value] as const),
    ),
    ...env.map(({ name, value, valueFrom }) => {
      const from = valueFrom?.configMapKeyRef;
      return [name, value ?? (from && dataOf(from.name).get(from.key)) ?? ''] as const;
    }),
  ]);
}

/** When its data was last changed, if ever. Only the record of who wrote which field has that time. */
export function changedAt({ metadata }: Objects['ConfigMap']): number | undefined {
  const writes = (metadata.managedFields ?? []).filter(({ fieldsV1 }) => 'f:data' in Object(fieldsV1));
  const at = Math.max(...writes.map(({ time }) => timeOf(time)));
  return at > timeOf(metadata.creationTimestamp) + 1000 ? at : undefined;
}
