// What one look at a namespace reads: a list of each kind, all at once.

import { unlessAborted } from '../../../../base/abort.js';
import { messageOf } from '../../../../base/text.js';
import { ApiError, type KubeApi } from '../api.js';
import { resourceOf } from '../kinds.js';
import type { Objects } from '../objects.js';

type Listed = Exclude<keyof Objects, 'ConfigMap'>;

/** For each stage after the lists. With those, all fit in the 15 s that the starters give a look. */
export const MORE_MS = 2000;

export const LISTED: Listed[] = [
  'Pod',
  'Event',
  'Deployment',
  'ReplicaSet',
  'Service',
  'Node',
  'StatefulSet',
  'DaemonSet',
  'ControllerRevision',
  'Job',
  'CronJob',
  'EndpointSlice',
  'Ingress',
  'NetworkPolicy',
  'PersistentVolumeClaim',
  'ResourceQuota',
  'HorizontalPodAutoscaler',
  'PodDisruptionBudget',
];

// Most of a namespace's events are the normal ones of pods, which say nothing that the pods do not.
const EVENTS = ['type=Warning', 'type=Normal,involvedObject.kind!=Pod,involvedObject.kind!=ReplicaSet'];

export interface Snapshot {
  namespace: string;
  now: number;
  objects: { [Kind in Listed]: Objects[Kind][] };
  /** Why a kind's list is missing or cut short. Nothing may be concluded from what such a list lacks. */
  gaps: Map<keyof Objects, string>;
  /** Makes a further read only once, for all the inspections that share this snapshot. */
  once: <T>(key: string, signal: AbortSignal, read: (signal: AbortSignal) => Promise<T>) => Promise<T>;
}

/** Rejects only if nothing in the namespace could be read. */
export async function takeSnapshot(api: KubeApi, namespace: string, signal: AbortSignal): Promise<Snapshot> {
  const now = api.clock.now();
  const gaps: Snapshot['gaps'] = new Map();
  const failures = new Map<Listed, unknown>();
  const list = async (kind: Listed, fieldSelector?: string): Promise<unknown[]> => {
    try {
      const { items, cut } = await api.list(kind, namespace, { fieldSelector }, signal);
      if (cut) gaps.set(kind, cut);
      return items;
    } catch (error) {
      failures.set(kind, error);
      // A server that does not know a kind has none of it.
      if (!(error instanceof ApiError && error.status === 404)) gaps.set(kind, whyUnseen(error));
      return [];
    }
  };
  const lists = await Promise.all(
    LISTED.map(async (kind) => {
      const parts = kind === 'Event' ? EVENTS.map((selector) => list(kind, selector)) : [list(kind)];
      return [kind, (await Promise.all(parts)).flat()];
    }),
  );
  if (LISTED.every((kind) => failures.has(kind) || resourceOf(kind).isClusterWide)) throw failures.get('Pod');
  const reads = new Map<string, Promise<unknown>>();
  const once = async <T>(key: string, waiter: AbortSignal, read: (signal: AbortSignal) => Promise<T>): Promise<T> => {
    waiter.throwIfAborted();
    // Others may be waiting for it too, so only its own deadline ends it.
    if (!reads.has(key)) reads.set(key, api.within(MORE_MS, new AbortController().signal, read));
    return unlessAborted(reads.get(key) as Promise<T>, waiter);
  };
  return { namespace, now, objects: Object.fromEntries(lists) as Snapshot['objects'], gaps, once };
}

export function whyUnseen(error: unknown): string {
  return error instanceof ApiError && error.status === 403 ? 'forbidden' : messageOf(error);
}

/** One line for each reason: `nodes, events (forbidden)`. */
export function describeGaps({ gaps }: Snapshot): string[] {
  const read = [...LISTED, 'ConfigMap' as const];
  const reasons = new Set(read.flatMap((kind) => gaps.get(kind) ?? []));
  return [...reasons].map((reason) => {
    const kinds = read.filter((kind) => gaps.get(kind) === reason);
    return `${kinds.map((kind) => resourceOf(kind).plural).join(', ')} (${reason})`;
  });
}
