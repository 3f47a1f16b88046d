// NetworkPolicies that cut a workload off from its callers, from what it calls, or from DNS.
import type { V1NetworkPolicyPeer, V1NetworkPolicyPort } from '@kubernetes/client-node';
import { containersOf, type Objects, selects, spellLabels, timeOf } from '../../objects.js';
import type { Complaints } from '../log-signs.js';
import { blame, type Problem, WEIGHT } from '../problem.js';
import { LATELY, type Scene } from '../scene.js';
import type { Workload } from '../workloads.js';

type Policy = Objects['NetworkPolicy'];
type Direction = 'Ingress' | 'Egress';

/** The client's types spell `from` as `_from`. */
interface Rule {
  from?: V1NetworkPolicyPeer[];
  to?: V1NetworkPolicyPeer[];
  ports?: V1NetworkPolicyPort[];
}

export function checkPolicies(scene: Scene, complaints: Complaints): Problem[] {
  if (scene.objects.NetworkPolicy.length === 0 || scene.gaps.has('NetworkPolicy')) return [];
  const running = scene.workloads.filter(({ pods, template }) => pods.length > 0 && !template.spec?.hostNetwork);
  return running.flatMap((workload) => {
    const [inward, outward] = [isolating(workload, 'Ingress', scene), isolating(workload, 'Egress', scene)];
    const problems: Problem[] = [];
    const report = (policies: Policy[], what: string, sufferer: Workload | undefined): void => {
      const since = Math.max(...policies.map(({ metadata }) => timeOf(metadata.creationTimestamp)));
      const isFelt =
        sufferer &&
        (complaints.get(sufferer)?.some(({ sign }) => sign === 'dns' || sign === 'connection') || sufferer.ready === 0);
      const names = policies.map(({ metadata }) => metadata.name).join(', ');
      // Not every network plugin enforces policies, so an old one that nobody complains of may do nothing.
      const weight = scene.now - since < LATELY || isFelt ? WEIGHT.broken - 5 : WEIGHT.suspect - 5;
      const evidence = `NetworkPolicy ${names} selects ${spellLabels(policies[0]?.spec?.podSelector?.matchLabels) || 'its pods'}, and no rule allows ${what}`;
      problems.push(blame(workload, { cause: `NetworkPolicy ${names} blocks ${what}`, evidence, weight, since }));
    };

    const services = inward.length > 0 ? (scene.servicesOf.get(workload) ?? []) : [];
    const calls = services.flatMap(({ metadata }) => scene.callers.get(metadata.name) ?? []);
    const rulesIn = rulesOf(inward, 'Ingress');
    const shutOut = calls.find(
      ({ caller, service, port }) =>
        caller !== workload && !allows(rulesIn, caller, portsOf(workload, service, port, scene), scene),
    );
    if (shutOut) report(inward, `traffic from ${shutOut.caller.name}`, shutOut.caller);
    else if (services.length > 0 && rulesIn.length === 0) report(inward, 'traffic to it', undefined);
    else if (
      services.length > 0 &&
      !services.some(({ metadata }) =>
        allows(rulesIn, undefined, portsOf(workload, metadata.name, undefined, scene), scene),
      )
    ) {
      report(inward, 'the ports of its Service', undefined);
    }

    if (outward.length === 0) return problems;
    const rulesOut = rulesOf(outward, 'Egress');
    const addresses = (scene.addresses.get(workload) ?? []).filter(({ service }) => scene.services.has(service));
    const shutIn = addresses.find(({ service, port }) => {
      const [callee] = scene.backends.get(service) ?? [];
      return callee && callee !== workload && !allows(rulesOut, callee, portsOf(callee, service, port, scene), scene);
    });
    const needsDns = addresses.length > 0 || complaints.has(workload);
    if (shutIn) report(outward, `its traffic to ${shutIn.service}`, workload);
    else if (needsDns && !allows(rulesOut, undefined, [53, 5353, 'dns'], scene))
      report(outward, 'its DNS lookups', workload);
    return problems;
  });
}

function isolating({ labels }: Workload, direction: Direction, { objects }: Scene): Policy[] {
  return objects.NetworkPolicy.filter(({ spec }) => {
    const types = spec?.policyTypes ?? (spec?.egress ? ['Ingress', 'Egress'] : ['Ingress']);
    return types.includes(direction) && selects(spec?.podSelector ?? {}, labels);
  });
}

function rulesOf(policies: Policy[], direction: Direction): Rule[] {
  return policies.flatMap(({ spec }): Rule[] => (direction === 'Ingress' ? spec?.ingress : spec?.egress) ?? []);
}

/** The numbers and names of the pod's ports behind a Service's port, or behind all of them. */
function portsOf(
  callee: Workload,
  service: string,
  port: number | undefined,
  { services }: Scene,
): (string | number)[] {
  const all = services.get(service)?.spec?.ports ?? [];
  const targets = all
    .filter((each) => port === undefined || each.port === port)
    .map((each) => each.targetPort ?? each.port);
  const declared = containersOf(callee.template).flatMap(({ ports = [] }) =>
    ports.map(({ name = '', containerPort }) => [name, containerPort]),
  );
  return [...targets, ...declared.filter((spellings) => spellings.some((each) => targets.includes(each))).flat()];
}

/** What cannot be told from here, such as a range of addresses, counts as allowed. With no `peer`, only ports count. */
function allows(rules: Rule[], peer: Workload | undefined, wanted: (string | number)[], { namespace }: Scene): boolean {
  const fitsPort = ({ port, endPort }: V1NetworkPolicyPort): boolean =>
    port === undefined ||
    wanted.some(
      (each) => each === port || (endPort !== undefined && Number(each) >= Number(port) && Number(each) <= endPort),
    );
  const fitsPeer = ({ podSelector, namespaceSelector }: V1NetworkPolicyPeer): boolean =>
    (namespaceSelector?.matchLabels?.['kubernetes.io/metadata.name'] ?? namespace) === namespace &&
    selects(podSelector ?? {}, peer?.labels);
  return rules.some(({ from, to, ports = [] }) => {
    const peers = from ?? to ?? [];
    return (
      (!peer || peers.length === 0 || peers.some(fitsPeer)) &&
      (ports.length === 0 || wanted.length === 0 || ports.some(fitsPort))
    );
  });
}
