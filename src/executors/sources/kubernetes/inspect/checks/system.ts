// The cluster's own DNS and network, which are looked at only when logs complain of them.
import type { KubeApi } from '../../api.js';
import { conditionOf, isReady, MINUTE, ownerOf, said, timeOf } from '../../objects.js';
import type { Complaints } from '../complaints.js';
import { blame, type Problem, WEIGHT } from '../problem.js';
import type { Scene } from '../scene.js';
import { keyOf } from '../workloads.js';

const SYSTEM = 'kube-system';

export async function checkSystem(
  api: KubeApi,
  scene: Scene,
  complaints: Complaints,
  signal: AbortSignal,
): Promise<Problem[]> {
  const saying = (wanted: string[]): Scene['workloads'] =>
    [...complaints].filter(([, all]) => all.some(({ sign }) => wanted.includes(sign))).map(([workload]) => workload);
  const [ofDns, ofNetwork] = [saying(['dns']), saying(['dns', 'connection'])];
  if (ofNetwork.length === 0 || scene.namespace === SYSTEM) return [];
  const [servers, pods] = await Promise.all([
    ofDns.length > 0
      ? scene.once('DNS', signal, (shared) =>
          api.list('Deployment', SYSTEM, { labelSelector: 'k8s-app=kube-dns' }, shared),
        )
      : { items: [] },
    scene.once(SYSTEM, signal, (shared) => api.list('Pod', SYSTEM, { most: 1000 }, shared)),
  ]);

  const [server] = servers.items.some(({ status }) => status?.readyReplicas) ? [] : servers.items;
  const dns =
    server &&
    blame(
      { kind: 'Deployment', name: server.metadata.name },
      {
        cause: `the cluster's DNS, in ${SYSTEM}, has no ready pod`,
        evidence: `0 of ${server.spec?.replicas ?? 1} replicas are ready`,
        weight: WEIGHT.underlying,
        explains: ofDns.map(keyOf),
      },
    );
  // kube-proxy and the network plugins are DaemonSets on the host's network, which a node cannot do without.
  const agents = pods.items.flatMap((pod) => {
    const { nodeName: name = '', hostNetwork, priorityClassName } = pod.spec ?? {};
    const condition = conditionOf(pod, 'Ready');
    const isAgent = hostNetwork && priorityClassName === 'system-node-critical' && ownerOf(pod)?.kind === 'DaemonSet';
    if (!isAgent || isReady(pod) || scene.now - timeOf(condition?.lastTransitionTime) < MINUTE) return [];
    const hurt = ofNetwork.filter((workload) => workload.pods.some(({ spec }) => spec?.nodeName === name));
    if (hurt.length === 0) return [];
    const cause = `its system pod ${SYSTEM}/${pod.metadata.name} is not ready`;
    return blame(
      { kind: 'Node', name },
      { cause, evidence: said(condition ?? {}) || 'Ready: False', weight: WEIGHT.broken, explains: hurt.map(keyOf) },
    );
  });
  return dns ? [dns, ...agents] : agents;
}
