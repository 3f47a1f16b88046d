// What one look at a namespace reads: a list of each kind, all at once.
import { unlessAborted } from '../../../../base/abort.js';
import { messageOf } from '../../../../base/text.js';
import { ApiError, type KubeApi } from '../api.js';
import { resourceOf } from '../kinds.js';
import type { Objects } from '../objects.js';

type Listed = Exclude<keyof Objects, 'ConfigMap'>;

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

// What has not come by then is reported as unseen, so that one slow answer does not cost the rest.
const LISTS_MS = 8000;

export interface Snapshot {
  namespace: string;
  now: number;
  objects: { [Kind in Listed]: Objects[Kind][] };
  /** Why a kind's list is missing or cut short. Nothing may be concluded from what such a list lacks. */
  gaps: Map<keyof Objects, string>;
}

/** The alerts of a storm are mostly of one namespace, so inspections at the same moment share their lists. */
export class Snapshots {
  private readonly inFlight = new Map<string, Promise<Snapshot>>();

  constructor(private readonly api: KubeApi) {}

  async take(namespace: string, signal: AbortSignal): Promise<Snapshot> {
    const { api, inFlight } = this;
    const taking =
      inFlight.get(namespace) ??
      api.within(LISTS_MS, new AbortController().signal, (soon) => listAll(api, namespace, soon));
    inFlight.set(namespace, taking);
    const snapshot = await unlessAborted(
      taking.finally(() => inFlight.get(namespace) === taking && inFlight.delete(namespace)),
      signal,
    );
    return { ...snapshot, gaps: new Map(snapshot.gaps) };
  }

  /** Lists that were asked for before a change must not answer a question that comes after it. */
  forget(): void {
    this.inFlight.clear();
  }
}

/** Rejects only if nothing in the namespace could be read. */
async function listAll(api: KubeApi, namespace: string, signal: AbortSignal): Promise<Snapshot> {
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
  return { namespace, now, objects: Object.fromEntries(lists) as Snapshot['objects'], gaps };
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
