// The API's objects as they are sent, and the small facts that are read from them in several places.
import type * as K8s from '@kubernetes/client-node';
import { own } from '../../../base/values.js';

type Stored<Shape> = Shape & { metadata: K8s.V1ObjectMeta & { name: string } };

export type KubeObject = Stored<{ kind?: string }>;
export type Pod = Stored<K8s.V1Pod>;
export type Node = Stored<K8s.V1Node>;
export type Service = Stored<K8s.V1Service>;
export type Event = Stored<K8s.CoreV1Event>;
export type Template = K8s.V1PodTemplateSpec;
export type Container = K8s.V1Container;
export type ContainerStatus = K8s.V1ContainerStatus;
export type Selector = K8s.V1LabelSelector;
export type LabelSet = Readonly<Record<string, string>>;

export interface Objects {
  Pod: Pod;
  Node: Node;
  Service: Service;
  Event: Event;
  ConfigMap: Stored<K8s.V1ConfigMap>;
  Deployment: Stored<K8s.V1Deployment>;
  ReplicaSet: Stored<K8s.V1ReplicaSet>;
  StatefulSet: Stored<K8s.V1StatefulSet>;
  DaemonSet: Stored<K8s.V1DaemonSet>;
  ControllerRevision: Stored<{ revision: number; data?: { spec?: { template?: Template } } }>;
  Job: Stored<K8s.V1Job>;
  CronJob: Stored<K8s.V1CronJob>;
  EndpointSlice: Stored<K8s.V1EndpointSlice>;
  Ingress: Stored<K8s.V1Ingress>;
  NetworkPolicy: Stored<K8s.V1NetworkPolicy>;
  PersistentVolumeClaim: Stored<K8s.V1PersistentVolumeClaim>;
  ResourceQuota: Stored<K8s.V1ResourceQuota>;
  HorizontalPodAutoscaler: Stored<K8s.V2HorizontalPodAutoscaler>;
  PodDisruptionBudget: Stored<K8s.V1PodDisruptionBudget>;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: Date;
  lastUpdateTime?: Date;
}

export const MINUTE = 60_000;

/** The client's types call a time a Date, but it arrives as text. A missing one is long ago. */
export function timeOf(time: Date | string | null | undefined): number {
  return time ? new Date(time).getTime() : 0;
}

/** As `40 s`, `12 min`, `3 h` or `9 days`. */
export function span(ms: number): string {
  const minutes = Math.max(0, ms) / MINUTE;
  if (minutes < 2) return `${Math.round(minutes * 60)} s`;
  if (minutes < 120) return `${Math.round(minutes)} min`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} h` : `${Math.round(minutes / 24 / 60)} days`;
}

export function conditionOf(object: { status?: { conditions?: Condition[] } }, type: string): Condition | undefined {
  return object.status?.conditions?.find((condition) => condition.type === type);
}

export function isReady(object: Pod | Node): boolean {
  return conditionOf(object, 'Ready')?.status === 'True';
}

/** Neither finished nor on its way out. */
export function isLive(pod: Pod): boolean {
  return !pod.metadata.deletionTimestamp && pod.status?.phase !== 'Succeeded' && pod.status?.phase !== 'Failed';
}

export function ownerOf({ metadata }: KubeObject): K8s.V1OwnerReference | undefined {
  return metadata.ownerReferences?.find(({ controller }) => controller) ?? metadata.ownerReferences?.[0];
}

export function containersOf({ spec }: Template): Container[] {
  return [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];
}

export function statusesOf({ status }: Pod): ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

/** The container that kubectl would take. */
export function mainContainerOf(pod: Pod): string {
  const named = pod.metadata.annotations?.['kubectl.kubernetes.io/default-container'];
  const containers = pod.spec?.containers ?? [];
  return (containers.find(({ name }) => name === named) ?? containers[0])?.name ?? '';
}

export function lastSeen(event: Event): number {
  return timeOf(
    event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp,
  );
}

export function timesSeen(event: Event): number {
  return event.series?.count ?? event.count ?? 1;
}

/** An event, a condition or a container's state, as one line of evidence. */
export function said({ reason, message }: { reason?: string; message?: string }): string {
  return [reason, message].filter(Boolean).join(': ');
}

export function selects({ matchLabels, matchExpressions }: Selector, labels: LabelSet = {}): boolean {
  return (
    Object.entries(matchLabels ?? {}).every(([key, value]) => own(labels, key) === value) &&
    (matchExpressions ?? []).every(({ key, operator, values = [] }) => {
      const value = own(labels, key);
      const holds = value !== undefined && (operator.endsWith('In') ? values.includes(value) : true);
      return holds === (operator === 'In' || operator === 'Exists');
    })
  );
}

export function spellLabels(labels: LabelSet = {}): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}
