// A snapshot, indexed for the checks.
import { groupBy } from '../../../../base/values.js';
import { type Event, isLive, type KubeObject, lastSeen, MINUTE, type Node, selects, type Service } from '../objects.js';
import { type Address, addressesOf } from './addresses.js';
import type { ConfigMaps } from './configmaps.js';
import { type Rollout, rolloutsOf } from './rollouts.js';
import type { Snapshot } from './snapshot.js';
import { isBatch, keyOf, type Workload, workloadsOf } from './workloads.js';

/** What happened within this time may still be the matter. */
export const LATELY = 15 * MINUTE;

export interface Scene extends Snapshot {
  workloads: Workload[];
  workloadsByKey: Map<string, Workload>;
  nodes: Map<string, Node>;
  services: Map<string, Service>;
  /** By a Service's name, the workloads that its selector fits. */
  backends: Map<string, Workload[]>;
  /** The Services that select a workload. */
  servicesOf: Map<Workload, Service[]>;
  /** The addresses in this namespace that a workload's settings name. */
  addresses: Map<Workload, Address[]>;
  /** By a Service's name, who names it. */
  callers: Map<string, Address[]>;
  rollouts: Map<Workload, Rollout>;
  configMaps: ConfigMaps;
  /** Newest first. */
  eventsOf(kind: string, object: KubeObject): Event[];
}

export function sceneOf(snapshot: Snapshot, configMaps: ConfigMaps): Scene {
  const { objects } = snapshot;
  const workloads = workloadsOf(snapshot);
  const services = byName(objects.Service);
  const backends = backendsOf(objects.Service, workloads);
  const servicesOf = new Map<Workload, Service[]>();
  for (const [name, service] of services)
    for (const each of backends.get(name) ?? []) append(servicesOf, each, service);
  const addresses = new Map(
    workloads.map((each) => [each, addressesOf(each, snapshot.namespace, services, configMaps)]),
  );
  const events = groupBy(
    objects.Event.toSorted((a, b) => lastSeen(b) - lastSeen(a)),
    ({ involvedObject }) => keyOf(involvedObject),
  );
  return {
    ...snapshot,
    workloads,
    workloadsByKey: new Map(workloads.map((workload) => [keyOf(workload), workload])),
    nodes: byName(objects.Node),
    services,
    backends,
    servicesOf,
    addresses,
    callers: groupBy([...addresses.values()].flat(), ({ service }) => service),
    configMaps,
    rollouts: rolloutsOf(workloads, snapshot),
    // A StatefulSet's new pod has the name of the one before it, but not its uid.
    eventsOf: (kind, { metadata: { name, uid } }) =>
      (events.get(keyOf({ kind, name })) ?? []).filter(({ involvedObject: of }) => !uid || (of.uid ?? uid) === uid),
  };
}

function backendsOf(services: Service[], workloads: Workload[]): Map<string, Workload[]> {
  // Each pod's own labels count, since a Service may pick one pod of a set, such as a database's primary.
  const labelled = new Map<string, { workload: Workload; labels: Workload['labels'] }[]>();
  for (const workload of workloads) {
    const live = workload.pods.filter(isLive).map(({ metadata }) => metadata.labels ?? {});
    for (const labels of live.length > 0 || isBatch(workload) ? live : [workload.labels]) {
      for (const pair of Object.entries(labels)) append(labelled, pair.join('='), { workload, labels });
    }
  }
  return new Map(
    services.map(({ metadata, spec }) => {
      const matchLabels = spec?.selector ?? {};
      const lists = Object.entries(matchLabels).map((pair) => labelled.get(pair.join('=')) ?? []);
      const [shortest = []] = lists.sort((a, b) => a.length - b.length);
      const fitting = shortest.filter(({ labels }) => selects({ matchLabels }, labels));
      return [metadata.name, [...new Set(fitting.map(({ workload }) => workload))]];
    }),
  );
}

function byName<Item extends KubeObject>(items: Item[]): Map<string, Item> {
  return new Map(items.map((item) => [item.metadata.name, item]));
}

function append<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}
