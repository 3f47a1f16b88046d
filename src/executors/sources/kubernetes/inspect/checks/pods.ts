// What is wrong with each workload's pods.
import {
  conditionOf,
  type Event,
  isReady,
  lastSeen,
  MINUTE,
  ownerOf,
  type Pod,
  said,
  span,
  statusesOf,
  timeOf,
  timesSeen,
} from '../../objects.js';
import { blame, type Fault, type Problem, WEIGHT } from '../problem.js';
import { LATELY, type Scene } from '../scene.js';
import { isBatch, keyOf, type Workload } from '../workloads.js';
import { containerFault } from './containers.js';
import { currentJobs } from './jobs.js';
import { schedulingFault } from './scheduling.js';

export const NO_SANDBOX = "its pod's sandbox or network cannot be set up";
const SETUP_FAILURES = new Map([
  ['FailedMount', 'a volume cannot be mounted'],
  ['FailedAttachVolume', 'a volume cannot be attached'],
  ['FailedMapVolume', 'a volume cannot be mapped'],
  ['FailedCreatePodSandBox', NO_SANDBOX],
  ['NetworkNotReady', NO_SANDBOX],
]);

/** One problem for each pod that has one. */
export function checkPods(scene: Scene): Problem[] {
  return scene.workloads.flatMap((workload) =>
    podsThatMatter(workload).flatMap((pod) => {
      const fault = podFault(pod, workload, scene);
      // A pod that is only starting is no news while others do the work.
      if (!fault || (fault.weight <= WEIGHT.minor && fault.isSymptom && workload.ready > 0)) return [];
      const since = timeOf(conditionOf(pod, 'Ready')?.lastTransitionTime ?? pod.metadata.creationTimestamp);
      return blame(workload, { since, ...fault, pod });
    }),
  );
}

function podsThatMatter(workload: Workload): Pod[] {
  if (!isBatch(workload) || workload.controllers.length === 0) return workload.pods;
  const jobs = currentJobs(workload).map(({ metadata }) => metadata.name);
  return workload.pods.filter((pod) => jobs.includes(ownerOf(pod)?.name ?? ''));
}

function podFault(pod: Pod, workload: Workload, scene: Scene): Fault | undefined {
  const { now } = scene;
  const phase = pod.status?.phase;
  const events = scene.eventsOf('Pod', pod);
  if (pod.metadata.deletionTimestamp) return stuckTerminating(pod, events, now);
  if (phase === 'Succeeded') return;
  if (phase === 'Failed' && pod.status?.reason) return turnedOut(pod, workload, now);
  if (phase === 'Failed' && workload.replicas !== undefined && workload.ready >= workload.replicas) return;
  if (phase === 'Pending' && !pod.spec?.nodeName && statusesOf(pod).length === 0)
    return schedulingFault(pod, events, scene);
  const faults = statusesOf(pod).flatMap((status) => containerFault(pod, status, events, now) ?? []);
  const [worst] = faults.sort((a, b) => b.weight - a.weight);
  if (worst) return worst;
  if (isReady(pod)) return failingProbes(events, now);
  return phase === 'Pending' ? notSetUp(pod, events, now) : heldUnready(pod, now);
}

function stuckTerminating({ metadata }: Pod, events: Event[], now: number): Fault | undefined {
  // The timestamp is the end of the grace period.
  const since = timeOf(metadata.deletionTimestamp);
  if (now - since < 2 * MINUTE) return;
  const failure = events.find(({ reason }) => reason === 'FailedKillPod');
  const held = metadata.finalizers?.length ? `, held by ${metadata.finalizers.join(', ')}` : '';
  const evidence = failure ? said(failure) : `${span(now - since)} past its grace period${held}`;
  return { cause: 'its pod is stuck terminating', evidence, weight: WEIGHT.suspect, since };
}

/** Evicted, or refused by the kubelet. Such pods stay listed for days after they were replaced. */
function turnedOut(pod: Pod, { ready, replicas }: Workload, now: number): Fault | undefined {
  const { conditions = [], reason, message = '' } = pod.status ?? {};
  const since = Math.max(
    timeOf(pod.metadata.creationTimestamp),
    ...conditions.map((each) => timeOf(each.lastTransitionTime)),
  );
  const isReplaced = replicas !== undefined && ready >= replicas;
  if (isReplaced && now - since > LATELY) return;
  const isOwnDoing = /exceeds the (total )?limit|exceeded its local/.test(message);
  const cause =
    reason === 'Evicted'
      ? `its pod was evicted${isOwnDoing ? ' for using too much disk' : ''}`
      : 'its pod was ended or refused by the node';
  const weight = isOwnDoing || !isReplaced ? WEIGHT.failing : WEIGHT.suspect;
  return { cause, evidence: said({ reason, message }), weight, since };
}

function notSetUp(pod: Pod, events: Event[], now: number): Fault | undefined {
  const failures = events.filter(({ reason }) => SETUP_FAILURES.has(reason ?? ''));
  // The kubelet's own "timed out waiting" says less than the failure that it waited on.
  const failure = failures.find(({ message }) => !message?.includes('timed out waiting')) ?? failures[0];
  const cause = SETUP_FAILURES.get(failure?.reason ?? '');
  if (failure?.message?.includes('OOM-killed')) {
    return { cause: 'its memory limit is too low for it to start', evidence: said(failure), weight: WEIGHT.broken };
  }
  if (failure && cause) return { cause, evidence: said(failure), weight: WEIGHT.broken };
  const waited = now - timeOf(pod.metadata.creationTimestamp);
  if (waited < 2 * MINUTE) return;
  const evidence = events[0] ? said(events[0]) : `Pending for ${span(waited)} on node ${pod.spec?.nodeName ?? '?'}`;
  return { cause: 'its pod has a node but does not start', evidence, weight: WEIGHT.failing };
}

/** Its containers are well, so a readiness gate or the node's controller says no. */
function heldUnready(pod: Pod, now: number): Fault | undefined {
  const condition = conditionOf(pod, 'Ready');
  if (!condition || now - timeOf(condition.lastTransitionTime) < MINUTE) return;
  const blames = [keyOf({ kind: 'Node', name: pod.spec?.nodeName })];
  return { cause: 'its pod is not ready', evidence: said(condition) || 'Ready: False', weight: WEIGHT.failing, blames };
}

/** Ready at this moment, but not for long at a time. */
function failingProbes(events: Event[], now: number): Fault | undefined {
  const failure = events.find(
    (event) =>
      event.reason === 'Unhealthy' &&
      timesSeen(event) >= 5 &&
      now - lastSeen(event) < MINUTE &&
      // The failures of one slow start all lie close together.
      lastSeen(event) - timeOf(event.firstTimestamp ?? event.eventTime) > 3 * MINUTE,
  );
  return (
    failure && { cause: 'its probes fail on and off', evidence: said(failure), weight: WEIGHT.suspect, isSymptom: true }
  );
}
