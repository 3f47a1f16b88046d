// Why a pod has no node.
import { conditionOf, type Event, MINUTE, type Pod, said, span, spellLabels, timeOf } from '../../objects.js';
import { type Fault, WEIGHT } from '../problem.js';
import type { Scene } from '../scene.js';
import { keyOf } from '../workloads.js';

/** A running scheduler answers within a second or so. */
const SCHEDULER_PATIENCE = MINUTE / 4;
export const SCHEDULER = 'scheduler';

const OBSTACLES: [RegExp, (pod: Pod) => string][] = [
  [/Insufficient cpu/, (pod) => `no node has room for its CPU request${requested(pod, 'cpu')}`],
  [/Insufficient memory/, (pod) => `no node has room for its memory request${requested(pod, 'memory')}`],
  [/Insufficient (?!cpu|memory)|Too many pods|max volume count/, () => 'no node has room for it'],
  [/volume node affinity|volume zone/, () => 'its volume is tied to other nodes'],
  [/anti-affinity/, () => 'an anti-affinity rule keeps it off the nodes'],
  [/match pod affinity/, () => 'its pod affinity fits no node'],
  [/topology spread/, () => 'its topology spread cannot be met'],
  [/free ports/, () => 'its host port is taken'],
  [
    /node affinity|node selector/,
    ({ spec }) => `nodes do not fit its ${spellLabels(spec?.nodeSelector) || 'affinity'}`,
  ],
  [/taint(?!\S* \{node-role)/, () => 'nodes have a taint that it does not tolerate'],
  [/were unschedulable/, () => 'nodes are cordoned'],
];

function requested({ spec }: Pod, resource: string): string {
  const amounts = spec?.containers.flatMap(({ resources }) => resources?.requests?.[resource] ?? []) ?? [];
  return amounts.length > 0 ? ` of ${amounts.join(' + ')}` : '';
}

export function schedulingFault(pod: Pod, events: Event[], scene: Scene): Fault | undefined {
  const condition = conditionOf(pod, 'PodScheduled');
  const refusal =
    condition?.status === 'False' ? condition : events.find(({ reason }) => reason === 'FailedScheduling');
  if (!refusal) return neverConsidered(pod, scene);
  const evidence = said(refusal);
  if (refusal.reason === 'SchedulingGated') {
    return { cause: 'a scheduling gate holds its pod back', evidence, weight: WEIGHT.suspect };
  }
  const ofClaim = /persistent ?volume/i.test(evidence) ? claimFault(pod, evidence, scene) : undefined;
  if (ofClaim) return ofClaim;
  // What follows "preemption:" is about making room, and repeats the words.
  const [reasons = ''] = evidence.split('preemption:');
  const counted = reasons.split(/[:,] (?=\d)/).flatMap((reason) => {
    const describe = OBSTACLES.find(([pattern]) => pattern.test(reason))?.[1];
    return describe ? { nodes: Number.parseInt(reason) || 1, text: describe(pod) } : [];
  });
  // What keeps it off the most nodes. The evidence has the rest.
  const most = Math.max(...counted.map(({ nodes }) => nodes));
  const obstacles = [...new Set(counted.filter(({ nodes }) => nodes === most).map(({ text }) => text))];
  // Kubernetes taints a node that fails. Newer schedulers do not say which taint it was.
  const sick = [...scene.nodes.values()].filter(({ spec }) =>
    spec?.taints?.some(
      ({ key }) =>
        /^node\.kubernetes\.io\/(?!unschedulable)/.test(key) && (reasons.includes(key) || reasons.includes('taint(s)')),
    ),
  );
  return {
    cause: `its pod cannot be scheduled${obstacles.length > 0 ? `: ${obstacles.join('; ')}` : ''}`,
    evidence,
    weight: WEIGHT.broken,
    blames: sick.map(({ metadata }) => keyOf({ kind: 'Node', name: metadata.name })),
  };
}

function neverConsidered(pod: Pod, { now }: Scene): Fault | undefined {
  const waited = now - timeOf(pod.metadata.creationTimestamp);
  if (waited < SCHEDULER_PATIENCE) return;
  const scheduler = pod.spec?.schedulerName ?? 'default-scheduler';
  return {
    cause: `the scheduler ${scheduler} has not looked at its pod`,
    evidence: `Pending for ${span(waited)}, with no node and no word from a scheduler`,
    weight: WEIGHT.broken,
    blames: scheduler === 'default-scheduler' ? [SCHEDULER] : [],
  };
}

function claimFault(pod: Pod, evidence: string, scene: Scene): Fault | undefined {
  if (scene.gaps.has('PersistentVolumeClaim')) return;
  for (const { persistentVolumeClaim: used } of pod.spec?.volumes ?? []) {
    if (!used) continue;
    const claim = scene.objects.PersistentVolumeClaim.find(({ metadata }) => metadata.name === used.claimName);
    if (!claim) {
      return { cause: `its claim ${used.claimName} does not exist`, evidence, weight: WEIGHT.broken, lacks: 'claim' };
    }
    if (claim.status?.phase === 'Bound') continue;
    const { storageClassName, accessModes = [], resources, volumeName, selector } = claim.spec ?? {};
    const wants = [
      resources?.requests?.storage,
      ...accessModes,
      storageClassName && `class ${storageClassName}`,
      volumeName && `volume ${volumeName}`,
      selector && `labels ${spellLabels(selector.matchLabels)}`,
    ];
    const [event] = scene.eventsOf('PersistentVolumeClaim', claim);
    return {
      cause: `its claim ${used.claimName} (${wants.filter(Boolean).join(', ')}) has no volume`,
      evidence: event ? said(event) : evidence,
      weight: WEIGHT.broken,
    };
  }
  return undefined;
}
