// Autoscalers that cannot do their work, and disruption budgets that hold up a drain.
import { conditionOf, isLive, said, selects } from '../../objects.js';
import { blame, type Problem, WEIGHT } from '../problem.js';
import type { Scene } from '../scene.js';
import { keyOf } from '../workloads.js';

export function checkAutoscalers({ objects, workloadsByKey }: Scene): Problem[] {
  return objects.HorizontalPodAutoscaler.flatMap((scaler) => {
    const { name } = scaler.metadata;
    const target = workloadsByKey.get(keyOf(scaler.spec?.scaleTargetRef ?? {})) ?? {
      kind: 'HorizontalPodAutoscaler',
      name,
    };
    const failure = ['AbleToScale', 'ScalingActive']
      .map((type) => conditionOf(scaler, type))
      .find((condition) => condition?.status === 'False' && condition.reason?.match(/^(Failed|Invalid|Ambiguous)/));
    if (failure)
      return blame(target, {
        cause: `autoscaler ${name} cannot work`,
        evidence: said(failure),
        weight: WEIGHT.minor + 5,
      });
    const limited = conditionOf(scaler, 'ScalingLimited');
    if (limited?.status !== 'True' || limited.reason !== 'TooManyReplicas') return [];
    const cause = `autoscaler ${name} wants more than its maximum of ${scaler.spec?.maxReplicas ?? '?'} replicas`;
    return blame(target, { cause, evidence: said(limited), weight: WEIGHT.minor + 10 });
  });
}

export function checkBudgets({ objects, workloads, nodes }: Scene): Problem[] {
  return objects.PodDisruptionBudget.flatMap(({ metadata, spec, status }) => {
    const selector = spec?.selector;
    if (!selector || status?.disruptionsAllowed !== 0) return [];
    return workloads
      .filter(({ labels }) => selects(selector, labels))
      .flatMap((workload) => {
        const held = workload.pods.find(
          (pod) => isLive(pod) && nodes.get(pod.spec?.nodeName ?? '')?.spec?.unschedulable,
        );
        if (!held) return [];
        return blame(workload, {
          cause: `disruption budget ${metadata.name} keeps its pod on the cordoned node ${held.spec?.nodeName ?? ''}`,
          evidence: `0 disruptions allowed: ${status.currentHealthy} pods are healthy, and ${status.desiredHealthy} must be`,
          weight: WEIGHT.minor,
        });
      });
  });
}
