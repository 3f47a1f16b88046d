// Workloads whose own settings keep them from the Services that they call.
import { distance } from 'fastest-levenshtein';
import type { Address } from '../addresses.js';
import type { Complaints } from '../log-signs.js';
import { blame, type Fault, type Problem, WEIGHT } from '../problem.js';
import type { Scene } from '../scene.js';
import { isBatch, keyOf, type Workload } from '../workloads.js';
import { fullQuota } from './quotas.js';
import { behind } from './services.js';

export function checkCallers(scene: Scene, complaints: Complaints): Problem[] {
  if (scene.gaps.has('Service')) return [];
  return [...scene.addresses].flatMap(([caller, addresses]) => {
    if (caller.pods.length === 0) return [];
    const ofDns = wrongDns(caller, addresses, scene, complaints);
    const ofAddresses = addresses.flatMap((address) =>
      scene.services.has(address.service) ? wrongPort(address, scene) : noService(address, scene, complaints),
    );
    return ofDns ? [blame(caller, ofDns), ...ofAddresses] : ofAddresses;
  });
}

/** The caller's last rollout brought this address. */
function isNew({ caller, service, port }: Address, { rollouts }: Scene): boolean {
  const previous = rollouts.get(caller)?.previous;
  const before = JSON.stringify(previous?.spec ?? {});
  return (
    previous !== undefined &&
    !(new RegExp(`\\b${service}(?![\\w-])`).test(before) && before.includes(String(port ?? '')))
  );
}

function noService(address: Address, scene: Scene, complaints: Complaints): Problem[] {
  const { caller, service, setting } = address;
  const logged = complaints.get(caller)?.find(({ line }) => line.includes(service));
  const evidence = logged?.line ?? setting;
  const unserved = scene.workloads.find(
    (each) => each.name === service && !isBatch(each) && !scene.servicesOf.has(each),
  );
  if (unserved) {
    const blames = fullQuota(scene, /(^|\/)services$/) ? [keyOf({ kind: 'Namespace', name: scene.namespace })] : [];
    return [
      blame(unserved, {
        cause: `it has no Service, though ${caller.name} calls it`,
        evidence,
        weight: WEIGHT.broken,
        blames,
      }),
    ];
  }
  // Settings often name an optional part that was never installed, so something more must point at this one.
  const meant = [...scene.services.keys()].find((name) => name.length > 4 && distance(name, service) <= 2);
  if (!logged && meant === undefined && !isNew(address, scene)) return [];
  const cause = `it calls ${service}, and there is no such Service${meant ? ` (there is ${meant})` : ''}`;
  return [
    blame(caller, {
      cause,
      evidence,
      weight: isNew(address, scene) || (logged && meant) ? WEIGHT.broken : WEIGHT.suspect + 5,
    }),
  ];
}

function wrongPort(address: Address, scene: Scene): Problem[] {
  const { caller, service, port, setting } = address;
  const { ports = [], clusterIP, type } = scene.services.get(service)?.spec ?? {};
  const isServed = (wanted: number | undefined): boolean => ports.some((each) => each.port === wanted);
  // These two give the caller an address to connect to on any port.
  if (port === undefined || isServed(port) || clusterIP === 'None' || type === 'ExternalName') return [];
  const evidence = `${setting}, but Service ${service} has port ${ports.map((each) => each.port).join(', ')}`;
  const others = (scene.callers.get(service) ?? []).filter((other) => other.caller !== caller && other.port);
  const isCallers =
    isNew(address, scene) ||
    others.some((other) => isServed(other.port)) ||
    (others.length === 0 && !ports.some(({ targetPort }) => targetPort === port));
  const weight = WEIGHT.broken - 5;
  return isCallers
    ? [blame(caller, { cause: `it calls ${service} on port ${port}, which is not served`, evidence, weight })]
    : [
        blame(behind(service, scene), {
          cause: `Service ${service} lacks port ${port}, which its callers use`,
          evidence,
          weight,
        }),
      ];
}

function wrongDns(caller: Workload, addresses: Address[], scene: Scene, complaints: Complaints): Fault | undefined {
  const { dnsPolicy = 'ClusterFirst', dnsConfig, hostNetwork, hostAliases = [] } = caller.template.spec ?? {};
  for (const { ip, hostnames = [] } of hostAliases) {
    const host = hostnames.find((name) => addresses.some(({ service }) => service === name.split('.')[0]));
    const service = scene.services.get(host?.split('.')[0] ?? '');
    if (!host || !service || service.spec?.clusterIP === ip) continue;
    return {
      cause: `its hostAliases send ${host} past its Service`,
      evidence: `${ip} ${host}`,
      weight: WEIGHT.failing,
    };
  }
  const isOwn = dnsPolicy === 'None';
  if (!isOwn && dnsPolicy !== 'Default' && !(hostNetwork && dnsPolicy === 'ClusterFirst')) return;
  const logged = complaints.get(caller)?.find(({ sign }) => sign === 'dns');
  // Name servers of its own may be the cluster's, or a cache in front of them. Then it has the cluster's search path.
  const mayResolve = isOwn && dnsConfig?.searches?.some((domain) => domain.includes('svc.'));
  const needsNames = addresses.some(({ service }) => scene.services.has(service));
  const isChanged = scene.rollouts.get(caller)?.changes.some((change) => /^(dns|hostNetwork)/.test(change));
  if (!logged && !isChanged && (mayResolve || !needsNames)) return;
  const setting = `dnsPolicy ${dnsPolicy}${isOwn ? `, name servers ${dnsConfig?.nameservers?.join(', ') ?? ''}` : ''}${hostNetwork ? ', hostNetwork' : ''}`;
  const cause = `it does not use the cluster's DNS (${setting})`;
  return { cause, evidence: logged?.line ?? setting, weight: logged || needsNames ? WEIGHT.broken : WEIGHT.suspect };
}
