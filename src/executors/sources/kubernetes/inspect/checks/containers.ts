// Why a container does not start, stay up or become ready.
import type { V1ContainerStateTerminated, V1Probe } from '@kubernetes/client-node';
import { plural } from '../../../../../base/text.js';
import { own } from '../../../../../base/values.js';
import {
  type Container,
  type ContainerStatus,
  containersOf,
  type Event,
  lastSeen,
  MINUTE,
  type Pod,
  said,
  span,
  timeOf,
} from '../../objects.js';
import { type Fault, WEIGHT } from '../problem.js';
import { LATELY } from '../scene.js';

const STARTING = new Set(['ContainerCreating', 'PodInitializing', 'CrashLoopBackOff']);
const PULL_FAILURES: [RegExp, string][] = [
  [/no such host|server misbehaving|lookup \S+ on/i, "its registry's name does not resolve"],
  [/toomanyrequests|rate limit/i, 'the registry limits its rate'],
  [
    /unauthorized|authoriz|denied|forbidden|credentials|pull secret/i,
    'the registry denies access, or has no such image',
  ],
  [/not ?found|manifest unknown|no match for platform/i, 'the registry has no such image'],
  [/x509|certificate/i, "the registry's certificate is not trusted"],
  [/timeout|refused|unreachable/i, 'the registry cannot be reached'],
];
const EXITS: Record<string, string> = {
  0: 'exits as if its work were done',
  126: 'cannot execute its command',
  127: 'does not find its command',
  137: 'is killed (exit code 137)',
  139: 'crashes with a segmentation fault',
};

interface Subject {
  pod: Pod;
  spec: Container;
  status: ContainerStatus;
  /** `container app` or `init container migrate`. */
  title: string;
  /** Its own, and those of the pod as a whole. */
  events: Event[];
  now: number;
}

export function containerFault(pod: Pod, status: ContainerStatus, podEvents: Event[], now: number): Fault | undefined {
  const spec = containersOf(pod).find(({ name }) => name === status.name) ?? { name: status.name };
  const isInit = pod.spec?.initContainers?.includes(spec) && spec.restartPolicy !== 'Always';
  if (status.state?.terminated?.exitCode === 0 && (isInit || (pod.spec?.restartPolicy ?? 'Always') !== 'Always'))
    return;
  const events = podEvents.filter(({ involvedObject }) => involvedObject.fieldPath?.endsWith(`{${spec.name}}`) ?? true);
  const subject = { pod, spec, status, title: `${isInit ? 'init ' : ''}container ${spec.name}`, events, now };
  return cannotStart(subject) ?? keepsEnding(subject) ?? (isInit ? neverEnds(subject) : notReady(subject));
}

function cannotStart({ spec, status, title, events }: Subject): Fault | undefined {
  const waiting = status.state?.waiting;
  if (!waiting?.reason || STARTING.has(waiting.reason)) return;
  if (!/Image|Registry/.test(waiting.reason)) {
    return { cause: `${title} cannot be started`, evidence: said(waiting), weight: WEIGHT.broken };
  }
  const failure = events.find(({ message }) => message?.startsWith('Failed to pull image'));
  const evidence = said(failure ?? waiting);
  const why = PULL_FAILURES.find(([pattern]) => pattern.test(evidence))?.[1];
  const cause = `image ${spec.image ?? status.image} cannot be pulled${why ? `: ${why}` : ''}`;
  return { cause, evidence, weight: WEIGHT.broken };
}

function keepsEnding(subject: Subject): Fault | undefined {
  const { pod, spec, status, title, events, now } = subject;
  const { state, restartCount, ready } = status;
  const end: Partial<V1ContainerStateTerminated> | undefined = state?.terminated ?? status.lastState?.terminated;
  const isLooping = state?.waiting?.reason === 'CrashLoopBackOff';
  const endedAt = timeOf(end?.finishedAt);
  if (!isLooping && (!end || (state?.running && now - endedAt > LATELY))) return;

  const { reason = 'CrashLoopBackOff', exitCode, message } = end ?? {};
  const ending = exitCode === undefined ? reason : `${reason}, exit code ${exitCode}`;
  const evidence = `${ending}, ${plural(restartCount, 'restart')}${message ? `: ${message}` : ''}`;
  const log = { pod, container: spec.name, previous: !state?.terminated };
  // One that is up again counts for less, and not at all once it has outlived its last run by far.
  const lastRun = endedAt - timeOf(end?.startedAt);
  const hasSettled = ready && now - endedAt > Math.max(MINUTE, 2 * lastRun);
  const weight = ready ? WEIGHT.failing : WEIGHT.broken;

  if (reason === 'OOMKilled') {
    const limit = spec.resources?.limits?.memory;
    const cause = `${title} runs out of memory${limit ? ` at its limit of ${limit}` : ', with no limit of its own'}`;
    return { cause, evidence, weight: hasSettled ? WEIGHT.suspect : weight };
  }
  if (hasSettled || (ready && restartCount < 2)) return;
  if (reason === 'StartError' || reason === 'ContainerCannotRun') {
    return { cause: `${title} cannot run its command`, evidence, weight };
  }
  const probed = events.find(
    (event) => /^(Liveness|Startup) probe/.test(event.message ?? '') && now - lastSeen(event) < LATELY,
  );
  if (probed && [0, 2, 137, 143].includes(exitCode ?? 0)) {
    const type = probed.message?.startsWith('Liveness') ? 'liveness' : 'startup';
    const mistake = probeMistake(spec[`${type}Probe`], subject, probed);
    const cause = `${title} is restarted because its ${type} probe fails${mistake}`;
    return { cause, evidence: said(probed), weight: mistake ? weight : WEIGHT.failing, isSymptom: !mistake, log };
  }
  const shared = spec.ports?.find(({ containerPort, protocol }) =>
    pod.spec?.containers.some(
      (other) =>
        other !== spec &&
        other.ports?.some((each) => each.containerPort === containerPort && each.protocol === protocol),
    ),
  );
  if (shared) {
    return {
      cause: `${title} crashes, and another in its pod also declares port ${shared.containerPort}`,
      evidence,
      weight,
      log,
    };
  }
  const how = own(EXITS, String(exitCode)) ?? `crashes${exitCode === undefined ? '' : ` with exit code ${exitCode}`}`;
  const isSymptom = exitCode !== 126 && exitCode !== 127;
  return { cause: `${title} ${how}`, evidence, weight: ready ? WEIGHT.suspect : WEIGHT.failing + 5, isSymptom, log };
}

function neverEnds({ pod, spec, status, title, now }: Subject): Fault | undefined {
  const running = now - timeOf(status.state?.running?.startedAt);
  if (!status.state?.running || running < MINUTE) return;
  const log = { pod, container: spec.name, previous: false };
  const evidence = `running for ${span(running)}`;
  return { cause: `${title} does not finish`, evidence, weight: WEIGHT.failing, isSymptom: true, log };
}

function notReady(subject: Subject): Fault | undefined {
  const { pod, spec, status, title, events, now } = subject;
  if (status.ready || !status.state?.running) return;
  const running = now - timeOf(status.state.running.startedAt);
  const failure = events.find(({ message }) => /^(Readiness|Startup) probe/.test(message ?? ''));
  const type = (failure ? failure.message?.startsWith('Startup') : status.started === false) ? 'startup' : 'readiness';
  const probe = spec[`${type}Probe`];
  const mistake = probeMistake(probe, subject, failure);
  const delay = (probe?.initialDelaySeconds ?? 0) * 1000;
  const why =
    running < delay ? `its ${type} probe waits ${span(delay)} before the first try` : `its ${type} probe fails`;
  const isStarting = delay <= 5 * MINUTE && running < delay + MINUTE / 2;
  return {
    cause: `${title} is not ready: ${why}${mistake}`,
    evidence: failure ? said(failure) : `running for ${span(running)}, and not ready`,
    weight: mistake && failure ? WEIGHT.broken : isStarting ? WEIGHT.minor : WEIGHT.failing,
    isSymptom: !mistake,
    log: { pod, container: spec.name, previous: false },
  };
}

/** What shows that the probe is at fault and not the program, as the end of a sentence. */
function probeMistake(probe: V1Probe | undefined, { pod }: Subject, failure: Event | undefined): string {
  const message = failure?.message ?? '';
  if (/malformed HTTP|HTTP response to HTTPS|first record does not look like|server preface/.test(message)) {
    return ', as the port speaks another protocol';
  }
  if (/statuscode: 40[1345]/.test(message)) return `, as ${probe?.httpGet?.path ?? 'its path'} is not served`;
  if (/executable file not found|no such file or directory/.test(message)) return ', as its command is missing';
  const port = (probe?.httpGet ?? probe?.tcpSocket ?? probe?.grpc)?.port;
  const declared = containersOf(pod).flatMap(({ ports = [] }) => ports);
  const isDeclared = declared.some(({ name, containerPort }) => port === name || Number(port) === containerPort);
  if (port === undefined || declared.length === 0 || isDeclared || message.includes('statuscode')) return '';
  return ` on port ${port}, while the pod declares ${declared.map(({ containerPort }) => containerPort).join(', ')}`;
}
