// `kubernetes/inspect`: read the namespace, check its objects, read the logs that may say more, and rank what was found.
import type { ToolOutput } from '../../source.js';
import type { KubeApi } from '../api.js';
import { checkedName } from '../kinds.js';
import { checkCallers } from './checks/callers.js';
import { checkControllers } from './checks/controllers.js';
import { checkDns } from './checks/dns.js';
import { checkIngresses } from './checks/ingresses.js';
import { checkJobs } from './checks/jobs.js';
import { checkKubelets } from './checks/kubelets.js';
import { checkLogs } from './checks/logs.js';
import { checkNodes } from './checks/nodes.js';
import { checkPods } from './checks/pods.js';
import { checkPolicies } from './checks/policies.js';
import { checkQuotas } from './checks/quotas.js';
import { checkAutoscalers, checkBudgets } from './checks/scaling.js';
import { checkServices } from './checks/services.js';
import { checkSystem } from './checks/system.js';
import { complaintsOf } from './complaints.js';
import { readConfigMaps } from './configmaps.js';
import { focusOf } from './focus.js';
import { chooseLogs, likeliestFirst, readLogs } from './logs.js';
import { WEIGHT } from './problem.js';
import { dependenciesOf, rank } from './rank.js';
import { report } from './report.js';
import { LATELY, sceneOf } from './scene.js';
import { describeGaps, MORE_MS, whyUnseen } from './snapshot.js';
import type { Snapshots } from './snapshots.js';
import { keyOf } from './workloads.js';

export async function inspect(
  api: KubeApi,
  snapshots: Snapshots,
  input: { namespace: string; pod?: string; workload?: string },
  signal: AbortSignal,
): Promise<ToolOutput> {
  const snapshot = await snapshots.take(checkedName(input.namespace), input.pod, signal);
  const asked = input.pod ?? input.workload?.replace(/.*\//, '');
  const scene = sceneOf(
    snapshot,
    await api.within(MORE_MS, signal, (soon) => readConfigMaps(api, snapshot, asked, soon)),
  );
  const focus = focusOf(input, scene);
  const ofPods = checkPods(scene);
  const checks = [checkControllers, checkJobs, checkServices, checkIngresses, checkAutoscalers, checkBudgets];
  const problems = [...ofPods, ...checkNodes(scene, ofPods), ...checks.flatMap((check) => check(scene))];

  // The logs of pods that look well are read only while there is no clear and recent cause.
  const soFar = rank(problems, scene, focus.workload);
  const isExplained = soFar.some(
    ({ problem: { weight, since }, isRelated }) =>
      isRelated && weight >= WEIGHT.broken && scene.now - (since ?? scene.now) < 4 * LATELY,
  );
  const near = focus.workload ? [focus.workload, ...dependenciesOf(focus.workload, scene)] : [];
  const others = isExplained ? [] : [...new Set([...near, ...likeliestFirst(scene)])];
  const logs = chooseLogs(
    scene,
    soFar.map(({ problem }) => problem),
    others,
  );
  await api.within(MORE_MS, signal, (soon) => readLogs(api, scene, logs, soon));
  const unread = logs.filter(({ error }) => error !== undefined);
  const unseen = describeGaps(scene);
  if (unread[0]) unseen.push(`${unread.length} of ${logs.length} logs (${whyUnseen(unread[0].error)})`);

  const complaints = complaintsOf(logs, scene);
  const ofSystem = await api
    .within(MORE_MS, signal, (soon) => checkSystem(api, scene, complaints, soon))
    .catch((error: unknown) => void unseen.push(`kube-system (${whyUnseen(error)})`));
  signal.throwIfAborted();
  const ofSettings = [checkCallers, checkDns, checkPolicies].flatMap((check) => check(scene, complaints));
  const misdirected = new Set(ofSettings.filter(({ weight }) => weight >= WEIGHT.failing).map(keyOf));
  const all = [
    problems,
    ofSettings,
    checkLogs(scene, logs, complaints, misdirected),
    checkKubelets(logs),
    ofSystem ?? [],
  ].flat();
  return report(scene, focus, [...all, ...checkQuotas(scene, all)], unseen);
}
