// NetworkPolicies that cut a workload off from its callers, from what it calls, or from DNS.
import type { V1NetworkPolicyPeer, V1NetworkPolicyPort } from '@kubernetes/client-node';
import { containersOf, type Objects, selects, spellLabels, timeOf } from '../../objects.js';
import type { Complaints } from '../complaints.js';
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

interface Block {
  what: string;
  /** Who would notice, if that is known. */
  sufferer?: Workload;
}

export function checkPolicies(scene: Scene, complaints: Complaints): Problem[] {
  if (scene.objects.NetworkPolicy.length === 0 || scene.gaps.has('NetworkPolicy')) return [];
  const running = scene.workloads.filter(({ pods, template }) => pods.length > 0 && !template.spec?.hostNetwork);
  const complainedOf = new Set(
    [...complaints.values()]
      .flat()
      .flatMap(({ services }) => services.flatMap((name) => scene.backends.get(name) ?? [])),
  );
  const suffers = (workload: Workload): boolean =>
    workload.ready === 0 ||
    (complaints.get(workload) ?? []).some(({ sign }) => sign === 'dns' || sign === 'connection');

  return running.flatMap((workload) =>
    (['Ingress', 'Egress'] as const).flatMap((direction) => {
      const policies = isolating(workload, direction, scene);
      const find = direction === 'Ingress' ? blockedIn : blockedOut;
      const block = policies.length > 0 && find(workload, rulesOf(policies, direction), scene, complaints);
      if (!block) return [];
      const { what, sufferer } = block;
      const since = Math.max(...policies.map(({ metadata }) => timeOf(metadata.creationTimestamp)));
      const isFelt = sufferer ? suffers(sufferer) : direction === 'Ingress' && complainedOf.has(workload);
      // Not every network plugin enforces policies, so an old one that nobody complains of may do nothing.
      const weight =
        isFelt || scene.now - since < LATELY ? WEIGHT.broken - 5 : sufferer ? WEIGHT.suspect - 5 : WEIGHT.minor;
      const title = `NetworkPolicy ${policies.map(({ metadata }) => metadata.name).join(', ')}`;
      const selected = spellLabels(policies[0]?.spec?.podSelector?.matchLabels) || 'its pods';
      const evidence = `${title} selects ${selected}, and no rule allows ${what}`;
      return blame(workload, { cause: `${title} blocks ${what}`, evidence, weight, since: isFelt ? undefined : since });
    }),
  );
}

function blockedIn(workload: Workload, rules: Rule[], scene: Scene): Block | undefined {
  const services = (scene.servicesOf.get(workload) ?? []).map(({ metadata }) => metadata.name);
  const isOpen = (service: string, port?: number, caller?: Workload): boolean =>
    allows(rules, caller, portsOf(workload, service, port, scene), scene);
  const shutOut = services
    .flatMap((name) => scene.callers.get(name) ?? [])
    .find(({ caller, service, port }) => caller !== workload && !isOpen(service, port, caller));
  if (shutOut) return { what: `traffic from ${shutOut.caller.name}`, sufferer: shutOut.caller };
  if (services.length === 0 || services.some((name) => isOpen(name))) return;
  return { what: rules.length === 0 ? 'traffic to it' : 'the ports of its Service' };
}

function blockedOut(workload: Workload, rules: Rule[], scene: Scene, complaints: Complaints): Block | undefined {
  const called = [
    ...(scene.addresses.get(workload) ?? []).filter(({ service }) => scene.services.has(service)),
    ...(complaints.get(workload) ?? []).flatMap(({ services }) =>
      services.map((service) => ({ service, port: undefined })),
    ),
  ];
  const shutIn = called.find(({ service, port }) => {
    const [callee] = scene.backends.get(service) ?? [];
    return callee && callee !== workload && !allows(rules, callee, portsOf(callee, service, port, scene), scene);
  });
  if (shutIn) return { what: `its traffic to ${shutIn.service}`, sufferer: workload };
  if (allows(rules, undefined, [53, 5353, 'dns'], scene)) return;
  // A server that calls nothing, such as a database, is often shut in on purpose.
  if (called.length > 0 || complaints.has(workload)) return { what: 'its DNS lookups', sufferer: workload };
  return scene.servicesOf.get(workload)?.some(({ metadata }) => scene.callers.has(metadata.name))
    ? undefined
    : { what: 'its DNS lookups' };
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
