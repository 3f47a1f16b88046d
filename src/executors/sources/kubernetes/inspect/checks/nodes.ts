// Nodes that fail, by their own report or by what happens to the pods on them.
import { groupBy } from '../../../../../base/values.js';
import { type Condition, isLive, isReady, type Node, said, timeOf } from '../../objects.js';
import { blame, type Problem, WEIGHT } from '../problem.js';
import { LATELY, type Scene } from '../scene.js';
import { keyOf } from '../workloads.js';
import { NO_SANDBOX } from './pods.js';
import { SCHEDULER } from './scheduling.js';

/** The kubelet's own conditions, and those of node-problem-detector. Others, such as EtcdIsVoter, are good when true. */
const BAD_WHEN_TRUE = /Pressure|Unavailable|Problem|Deadlock|Readonly|Unhealthy|Frequent|Corrupt/i;
/** What pressure does to a pod. A pod that crashes on such a node does so for reasons of its own. */
const FROM_PRESSURE = /evicted|refused by the node|no limit of its own|no space left|does not start|sandbox/i;
const CONTROL_PLANE = /^(node-role\.kubernetes\.io\/|kubernetes\.io\/role=)(control-?plane|master)\b/;
const UNREACHABLE = /timeout|deadline exceeded|no route to host|unreachable/i;

const nodeKey = (name: string): string => keyOf({ kind: 'Node', name });

function troubleOf(node: Node): Condition | undefined {
  const conditions: Condition[] = node.status?.conditions ?? [];
  return (
    conditions.find(({ type, status }) => type === 'Ready' && status !== 'True') ??
    conditions.find(({ type, status }) => status === 'True' && BAD_WHEN_TRUE.test(type))
  );
}

/** Also marks the problems of pods that a node explains. */
export function checkNodes(scene: Scene, ofPods: Problem[]): Problem[] {
  const problemsOn = groupBy(ofPods, ({ pod }) => pod?.spec?.nodeName);
  const podsOn = groupBy(scene.objects.Pod.filter(isLive), ({ spec }) => spec?.nodeName);
  const blamed = new Set(ofPods.flatMap(({ blames = [] }) => blames));
  const names = new Set([...scene.nodes.keys(), ...podsOn.keys()]);
  const found = [...names].flatMap((name) => {
    if (name === undefined) return [];
    const problems = problemsOn.get(name) ?? [];
    const node = scene.nodes.get(name);
    const trouble = node && troubleOf(node);
    if (!trouble) return sharedFault(name, problems, ofPods, podsOn.size);
    const isDown = trouble.type === 'Ready' || trouble.type === 'NetworkUnavailable';
    const victims = problems.filter(({ cause, evidence }) => isDown || FROM_PRESSURE.test(cause + evidence));
    explain(victims, name);
    const since = timeOf(trouble.lastTransitionTime);
    const hurts = victims.length > 0 || blamed.has(nodeKey(name)) || (isDown && podsOn.has(name));
    // Where nodes come and go, one that is not ready yet or any more is everyday.
    const isNews =
      scene.now - since < LATELY &&
      scene.now - timeOf(node.metadata.creationTimestamp) > LATELY &&
      !node.spec?.unschedulable;
    if (!hurts && !podsOn.has(name) && !isNews) return [];
    const state = trouble.status === 'Unknown' ? 'its kubelet has stopped reporting' : 'it is not ready';
    return blame(
      { kind: 'Node', name },
      {
        cause: trouble.type === 'Ready' ? state : `it reports ${trouble.type}`,
        evidence: said(trouble) || `${trouble.type}: ${trouble.status}`,
        weight: hurts ? WEIGHT.underlying : WEIGHT.suspect,
        since,
      },
    );
  });
  return [...found, ...checkScheduler(scene, ofPods)];
}

function explain(victims: Problem[], node: string): void {
  for (const victim of victims) victim.blames = [...(victim.blames ?? []), nodeKey(node)];
}

/** Several workloads fail in a way that is a node's business, and on this node only. */
function sharedFault(name: string, here: Problem[], all: Problem[], nodesInUse: number): Problem[] {
  const signs = [
    { least: 2, cause: 'pods cannot be set up on it', fits: ({ cause }: Problem) => cause === NO_SANDBOX },
    {
      least: 3,
      cause: 'the probes of pods on it time out',
      fits: ({ evidence }: Problem) => / probe /.test(evidence) && UNREACHABLE.test(evidence),
    },
  ];
  for (const { least, cause, fits } of signs) {
    const victims = here.filter(fits);
    const [first] = victims;
    const workloads = new Set(victims.map(keyOf)).size;
    if (!first || workloads < least || nodesInUse < 2 || victims.length < 0.75 * all.filter(fits).length) continue;
    explain(victims, name);
    const fault = { cause: `${cause}, in ${workloads} workloads`, evidence: first.evidence, weight: WEIGHT.underlying };
    return [blame({ kind: 'Node', name }, fault)];
  }
  return [];
}

/** The default scheduler is a static pod, which its control-plane node owns. A managed cluster shows no such node. */
function checkScheduler({ nodes }: Scene, ofPods: Problem[]): Problem[] {
  const victims = ofPods.filter(({ blames }) => blames?.includes(SCHEDULER));
  const hosts = [...nodes.values()].filter(({ metadata: { labels = {} } }) =>
    Object.entries(labels).some((label) => CONTROL_PLANE.test(label.join('='))),
  );
  const host = (hosts.find((node) => !isReady(node)) ?? hosts[0])?.metadata.name;
  const [first] = victims;
  if (!first || host === undefined) return [];
  explain(victims, host);
  const evidence = `pod ${first.pod?.metadata.name ?? ''}: ${first.evidence}`;
  const cause = "the control plane's scheduler is not placing pods";
  return [blame({ kind: 'Node', name: host }, { cause, evidence, weight: WEIGHT.underlying })];
}
