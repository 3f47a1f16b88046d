// Groups a namespace's pods under whatever owns them at the top.
import {
  isLive,
  isReady,
  type KubeObject,
  type LabelSet,
  type Objects,
  ownerOf,
  type Pod,
  type Template,
  timeOf,
} from '../objects.js';
import { isRolling, progressOf } from '../state.js';
import type { Snapshot } from './snapshot.js';

const CONTROLLERS = ['Deployment', 'StatefulSet', 'DaemonSet', 'CronJob', 'Job', 'ReplicaSet'] as const;

export type Controller = Objects[(typeof CONTROLLERS)[number]];

export interface Workload {
  kind: string;
  name: string;
  /** Missing for a bare pod, and for an owner that was not listed, such as an operator's resource. */
  object?: Controller;
  /** Itself and the ReplicaSets or Jobs under it, newest first. */
  controllers: (Controller & { kind: string })[];
  template: Template;
  labels: LabelSet;
  /** Newest first. */
  pods: Pod[];
  /** Undefined where pods are not meant to stay, as for a Job. */
  replicas?: number;
  ready: number;
}

export const keyOf = ({ kind, name }: { kind?: string; name?: string }): string => `${kind ?? ''}/${name ?? ''}`;

export const newestFirst = (a: KubeObject, b: KubeObject): number =>
  timeOf(b.metadata.creationTimestamp) - timeOf(a.metadata.creationTimestamp);

export const isBatch = ({ kind }: Workload): boolean => kind === 'Job' || kind === 'CronJob';

export function workloadsOf({ objects, gaps }: Snapshot): Workload[] {
  const controllers = CONTROLLERS.flatMap((kind) => objects[kind].map((object) => Object.assign(object, { kind })));
  const listed = new Map(
    controllers.map((object) => [keyOf({ kind: object.kind, name: object.metadata.name }), object]),
  );
  const workloads = new Map<string, Workload>();
  const workloadOver = (kind: string, object: KubeObject): Workload => {
    const top = topOwner(kind, object, listed);
    const workload = workloads.get(keyOf(top)) ?? {
      ...top,
      controllers: [],
      template: {},
      labels: {},
      pods: [],
      ready: 0,
    };
    workloads.set(keyOf(top), workload);
    return workload;
  };
  for (const object of controllers.sort(newestFirst)) workloadOver(object.kind, object).controllers.push(object);
  for (const pod of objects.Pod.toSorted(newestFirst)) workloadOver('Pod', pod).pods.push(pod);

  for (const workload of workloads.values()) {
    const object = listed.get(keyOf(workload));
    const live = workload.pods.filter(isLive);
    workload.object = object;
    workload.template = templateOf(object) ?? workload.pods[0] ?? templateOf(workload.controllers[0]) ?? {};
    // A pod also has the labels that its controller and webhooks add.
    workload.labels = { ...workload.template.metadata?.labels, ...live[0]?.metadata.labels };
    workload.ready = gaps.has('Pod') && object ? progressOf(object).ready : live.filter(isReady).length;
    if (!isBatch(workload)) workload.replicas = object ? progressOf(object).replicas : live.length || undefined;
  }
  return [...workloads.values()];
}

function topOwner(kind: string, object: KubeObject, listed: Map<string, Controller>): { kind: string; name: string } {
  const owner = ownerOf(object);
  // These are what a person looks at and acts on, even where an operator made them.
  if (!owner || !['Pod', 'ReplicaSet', 'Job'].includes(kind)) return { kind, name: object.metadata.name };
  const above = listed.get(keyOf(owner));
  // Only a pod is followed through a second owner, so owners that name each other end here.
  if (above && kind === 'Pod') return topOwner(owner.kind, above, listed);
  const hash = object.metadata.labels?.['pod-template-hash'];
  return owner.kind === 'ReplicaSet' && hash && owner.name.endsWith(`-${hash}`)
    ? { kind: 'Deployment', name: owner.name.slice(0, -hash.length - 1) }
    : { kind: owner.kind, name: owner.name };
}

function templateOf(object: Controller | undefined): Template | undefined {
  const spec = object?.spec;
  return spec && 'jobTemplate' in spec ? spec.jobTemplate.spec?.template : spec?.template;
}

export function isRolledOut({ kind, object, replicas, ready }: Workload): boolean {
  return object && isRolling(kind)
    ? progressOf(object).isDone
    : replicas !== undefined && replicas > 0 && ready >= replicas;
}
