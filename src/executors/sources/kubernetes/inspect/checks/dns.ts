// Pods whose own settings take their lookups past the cluster's DNS.
import { timeOf } from '../../objects.js';
import { serviceOf } from '../addresses.js';
import type { Complaints } from '../complaints.js';
import { blame, type Fault, type Problem, WEIGHT } from '../problem.js';
import type { Scene } from '../scene.js';
import type { Workload } from '../workloads.js';

export function checkDns(scene: Scene, complaints: Complaints): Problem[] {
  return scene.workloads.flatMap((workload) => {
    const fault =
      workload.pods.length > 0 && (wrongAlias(workload, scene) ?? wrongResolver(workload, scene, complaints));
    return fault ? blame(workload, fault) : [];
  });
}

function wrongAlias({ template }: Workload, { services, namespace }: Scene): Fault | undefined {
  for (const { ip, hostnames = [] } of template.spec?.hostAliases ?? []) {
    for (const host of hostnames) {
      const service = services.get(serviceOf(host, namespace, services) ?? '');
      if (!service || service.spec?.clusterIP === ip) continue;
      return {
        cause: `its hostAliases send ${host} past its Service`,
        evidence: `${ip} ${host}`,
        weight: WEIGHT.failing,
      };
    }
  }
  return undefined;
}

function wrongResolver(workload: Workload, scene: Scene, complaints: Complaints): Fault | undefined {
  const { dnsPolicy = 'ClusterFirst', dnsConfig, hostNetwork } = workload.template.spec ?? {};
  const isOwn = dnsPolicy === 'None';
  if (!isOwn && dnsPolicy !== 'Default' && !(hostNetwork && dnsPolicy === 'ClusterFirst')) return;
  const logged = complaints.get(workload)?.find(({ sign }) => sign === 'dns');
  // Name servers of its own may be the cluster's, or a cache in front of them. Then it has the cluster's search path.
  const mayResolve = isOwn && dnsConfig?.searches?.some((domain) => domain.includes('svc.'));
  const needsNames = scene.addresses.get(workload)?.some(({ service }) => scene.services.has(service));
  const isChanged = scene.rollouts.get(workload)?.changes.some((change) => /^(dns|hostNetwork)/.test(change));
  const weight = logged || (needsNames && !mayResolve) ? WEIGHT.broken : isChanged ? WEIGHT.suspect : WEIGHT.minor;
  // Agents on the host's network, and DNS servers themselves, have the node's resolver on purpose.
  if (weight === WEIGHT.minor && (!isOwn || mayResolve)) return;
  const setting = [
    `dnsPolicy ${dnsPolicy}`,
    isOwn && `name servers ${dnsConfig?.nameservers?.join(' ') ?? ''}`,
    hostNetwork && 'hostNetwork',
  ]
    .filter(Boolean)
    .join(', ');
  const since = timeOf(workload.pods[0]?.metadata.creationTimestamp);
  return { cause: `it does not use the cluster's DNS (${setting})`, evidence: logged?.line ?? setting, weight, since };
}
