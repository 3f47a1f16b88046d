// Workloads that lack pods: refused at admission, scaled away, or stuck in a rollout.
import { conditionOf, isLive, lastSeen, MINUTE, type Objects, ownerOf, said, timeOf } from '../../objects.js';
import { blame, type Fault, type Problem, WEIGHT } from '../problem.js';
import { LATELY, type Scene } from '../scene.js';
import { isBatch, keyOf, type Workload } from '../workloads.js';
import { currentJobs } from './jobs.js';

const REFUSALS: [RegExp, string][] = [
  [/quota/, "the namespace's quota refuses them"],
  [/service ?account/i, 'its service account does not exist'],
  [/PodSecurity|security context constraint/, "they break the namespace's pod security rules"],
  [/failed calling webhook/, 'an admission webhook cannot be reached'],
  [/admission webhook|AdmissionPolicy/, 'an admission policy denies them'],
  [/(minimum|maximum) \S+ usage per|limit to request ratio/, 'they break a LimitRange'],
  [/PriorityClass|RuntimeClass/, 'a class that they name does not exist'],
];

export function checkControllers(scene: Scene): Problem[] {
  return scene.workloads.flatMap((workload) => {
    const refused = refusedPods(workload, scene);
    if (refused.length > 0) return refused;
    const fault = scaledToZero(workload, scene) ?? stalled(workload, scene);
    return fault ? blame(workload, fault) : [];
  });
}

function refusedPods(workload: Workload, scene: Scene): Problem[] {
  const { controllers, pods, replicas } = workload;
  // The condition goes when pods can be made again. An event stays, so it counts only while pods are missing.
  const conditions = controllers.flatMap((each) => conditionOf(each as Objects['ReplicaSet'], 'ReplicaFailure') ?? []);
  const isShort = isBatch(workload) ? !pods.some(isLive) : pods.filter(isLive).length < (replicas ?? 0);
  const active = isBatch(workload)
    ? [...currentJobs(workload), ...controllers.filter(({ kind }) => kind === 'CronJob')]
    : controllers;
  const events = (isShort ? active : []).flatMap((each) => scene.eventsOf(each.kind ?? '', each));
  const refusal =
    conditions.find(({ status }) => status === 'True') ??
    events.find((event) => event.reason === 'FailedCreate' && scene.now - lastSeen(event) < 2 * LATELY);
  if (!refusal) return [];
  const evidence = said(refusal);
  const why = REFUSALS.find(([pattern]) => pattern.test(evidence))?.[1];
  const fault = { cause: `its pods cannot be created${why ? `: ${why}` : ''}`, evidence, weight: WEIGHT.broken };
  const quota = /(?:exceeded|failed) quota: ([\w.-]+)/.exec(evidence)?.[1];
  if (!quota) {
    const [, service = ''] = new RegExp(`https://([\\w-]+)\\.${scene.namespace}\\.svc`).exec(evidence) ?? [];
    return [blame(workload, { ...fault, blames: scene.backends.get(service)?.map(keyOf) })];
  }
  const namespace = { kind: 'Namespace', name: scene.namespace };
  return [
    blame(namespace, { cause: `its quota ${quota} refuses new pods`, evidence, weight: WEIGHT.underlying }),
    blame(workload, { ...fault, blames: [keyOf(namespace)] }),
  ];
}

/** It matters only where a Service is left with nothing behind it, or where it has just happened. */
function scaledToZero(workload: Workload, scene: Scene): Fault | undefined {
  const { kind, object, replicas } = workload;
  if (!object || replicas !== 0 || kind === 'ReplicaSet') return;
  const services = (scene.servicesOf.get(workload) ?? []).map(({ metadata }) => metadata.name);
  const empty = services.find((name) => scene.backends.get(name)?.every(({ ready }) => ready === 0));
  const scaled = scene
    .eventsOf(kind, object)
    .find(({ reason }) => /^(ScalingReplicaSet|SuccessfulDelete)$/.test(reason ?? ''));
  const isRecent = scaled !== undefined && scene.now - lastSeen(scaled) < 4 * LATELY;
  // An operator that owns an autoscaler, as KEDA does, takes an idle workload to zero on purpose.
  const isIdle = scene.objects.HorizontalPodAutoscaler.some(
    (scaler) => ownerOf(scaler) && scaler.spec?.scaleTargetRef.name === workload.name,
  );
  const isParked = isIdle || (empty === undefined && (!isRecent || services.length > 0));
  const isNeeded = empty !== undefined && (isRecent || scene.callers.has(empty));
  const what = kind === 'DaemonSet' ? 'no node fits it' : 'it is scaled to zero';
  return {
    cause: empty === undefined ? what : `${what}, so Service ${empty} has no endpoints`,
    evidence: scaled ? said(scaled) : kind === 'DaemonSet' ? 'desiredNumberScheduled: 0' : 'spec.replicas: 0',
    weight: isParked ? WEIGHT.note : isNeeded ? WEIGHT.broken : WEIGHT.suspect,
  };
}

/** The last resort: whatever a pod shows outweighs it. */
function stalled({ kind, object, replicas = 0, ready, pods }: Workload, { now, gaps }: Scene): Fault | undefined {
  if (!object || replicas === 0) return;
  const { spec, metadata } = object as Objects['Deployment'];
  const progress = conditionOf(object as Objects['Deployment'], 'Progressing');
  const count = `${ready} of ${replicas} replicas are ready`;
  if (progress?.reason === 'ProgressDeadlineExceeded') {
    return { cause: 'its rollout is stuck', evidence: `${said(progress)} ${count}`, weight: WEIGHT.suspect - 1 };
  }
  const updated = (object as Objects['Deployment']).status?.updatedReplicas ?? 0;
  if (spec?.paused && updated < replicas) {
    return {
      cause: 'its rollout is paused',
      evidence: `${updated} of ${replicas} replicas are updated`,
      weight: ready < replicas ? WEIGHT.failing : WEIGHT.minor,
    };
  }
  if (ready >= replicas || now - timeOf(metadata.creationTimestamp) < MINUTE) return;
  if (gaps.has('Pod'))
    return { cause: 'it is short of ready pods', evidence: count, weight: WEIGHT.suspect, isSymptom: true };
  // A StatefulSet makes its pods one by one, so one that is there explains those that are not.
  const present = pods.filter((pod) => isLive(pod) || pod.metadata.deletionTimestamp).length;
  if (present >= replicas || (kind === 'StatefulSet' && present > ready)) return;
  return { cause: 'its controller does not create its pods', evidence: count, weight: WEIGHT.suspect - 1 };
}
