// An object's state in a few words, as kubectl's columns have it.
import { plural } from '../../../base/text.js';
import type { Kind } from './kinds.js';
import { type Condition, isReady, type KubeObject, type Objects, spellLabels, statusesOf } from './objects.js';

/** The kinds that roll their pods out, and that the write tools act on. */
export const ROLLING = ['Deployment', 'StatefulSet', 'DaemonSet'] as const;

export type RollingKind = (typeof ROLLING)[number];

export function isRolling(kind: string): kind is RollingKind {
  return ROLLING.includes(kind as RollingKind);
}

/** It is done when every pod is of the newest template and available. A workload with no pods is not. */
export function progressOf(object: KubeObject): { replicas: number; ready: number; updated: number; isDone: boolean } {
  const {
    metadata,
    spec,
    status = {},
  } = object as KubeObject & { spec?: { replicas?: number }; status?: Record<string, number | undefined> };
  const replicas = status.desiredNumberScheduled ?? spec?.replicas ?? 1;
  const updated = status.updatedReplicas ?? status.updatedNumberScheduled ?? 0;
  const counts = [
    updated,
    status.availableReplicas ?? status.numberAvailable,
    status.replicas ?? status.currentNumberScheduled,
  ];
  const isSeen = (status.observedGeneration ?? 0) >= (metadata.generation ?? 0);
  const isDone = replicas > 0 && isSeen && counts.every((count) => count === replicas);
  return { replicas, ready: status.readyReplicas ?? status.numberReady ?? 0, updated, isDone };
}

export function stateOf(kind: Kind, object: KubeObject): { text: string; isWell: boolean } {
  if (isRolling(kind) || kind === 'ReplicaSet') {
    const { replicas, ready, updated } = progressOf(object);
    return {
      text: `${ready} of ${replicas} ready${isRolling(kind) ? `, ${updated} up to date` : ''}`,
      isWell: ready >= replicas,
    };
  }
  if (kind === 'Pod') return stateOfPod(object);
  if (kind === 'Service') {
    const { type = 'ClusterIP', ports = [], selector } = (object as Objects['Service']).spec ?? {};
    const routes = ports.map(({ port, targetPort = port, protocol = 'TCP' }) => `${port}→${targetPort}/${protocol}`);
    return { text: [type, ...routes, spellLabels(selector)].join(' '), isWell: true };
  }
  const { phase, conditions } =
    (object as { status?: { phase?: string; conditions?: Condition[] | null } }).status ?? {};
  const holding = (conditions ?? []).filter(({ status }) => status === 'True').map(({ type }) => type);
  if (kind === 'Node' && !isReady(object)) holding.unshift('NotReady');
  if (kind === 'Node' && (object as Objects['Node']).spec?.unschedulable) holding.push('cordoned');
  const text = phase ?? holding.join(', ');
  return { text, isWell: !/NotReady|Pressure|Failed|Pending|Lost/.test(text) };
}

function stateOfPod(pod: Objects['Pod']): { text: string; isWell: boolean } {
  const statuses = statusesOf(pod);
  const stuck = statuses.find(({ ready, state }) => !ready && (state?.waiting ?? state?.terminated?.exitCode))?.state;
  const { reason = pod.status?.reason ?? pod.status?.phase } = stuck?.waiting ?? stuck?.terminated ?? {};
  const restarts = statuses.reduce((sum, { restartCount }) => sum + restartCount, 0);
  const isWell = isReady(pod) || pod.status?.phase === 'Succeeded';
  const words = [
    pod.metadata.deletionTimestamp ? 'Terminating' : reason,
    !isWell && 'not ready',
    restarts > 0 && plural(restarts, 'restart'),
    pod.spec?.nodeName && `on ${pod.spec.nodeName}`,
  ];
  return { text: words.filter(Boolean).join(', '), isWell };
}
