// What each workload's log complains of, and which Services that is about.
import { containersOf } from '../objects.js';
import { serviceOf } from './addresses.js';
import { type Said, SIGNS, signsIn } from './log-signs.js';
import type { Log } from './logs.js';
import type { Scene } from './scene.js';
import type { Workload } from './workloads.js';

export interface Complaint extends Said {
  /** The likeliest first. Empty where the fault is the speaker's own. */
  services: string[];
}

export type Complaints = Map<Workload, Complaint[]>;

/** Of a workload that looks well, only what it says more than once. */
export function complaintsOf(logs: Log[], scene: Scene): Complaints {
  const hosts = hostsOf(scene);
  const found = logs.map(({ workload, problem, lines }) => {
    const all = signsIn(lines);
    const times = (sign: string): number => all.reduce((sum, each) => sum + (each.sign === sign ? each.count : 0), 0);
    const kept = problem ? all : all.filter(({ sign }) => times(sign) >= 2);
    return [
      workload,
      kept.map((said) => ({ ...said, services: servicesMeant(said, workload, hosts, scene) })),
    ] as const;
  });
  return new Map(found.filter(([, complaints]) => complaints.length > 0));
}

/** Each Service, by its address and by those of its pods. */
function hostsOf({ services, backends }: Scene): Map<string, string> {
  const hosts = new Map<string, string>();
  for (const [name, { spec }] of services) {
    const pods = (backends.get(name) ?? []).flatMap(({ pods }) => pods).filter((pod) => !pod.spec?.hostNetwork);
    const ips = [spec?.clusterIP, ...pods.map(({ status }) => status?.podIP)];
    for (const ip of ips) if (ip && ip !== 'None') hosts.set(ip, name);
  }
  return hosts;
}

function servicesMeant({ sign, line }: Said, speaker: Workload, hosts: Map<string, string>, scene: Scene): string[] {
  if (SIGNS[sign].isOwn) return [];
  const { namespace, services, backends, addresses } = scene;
  const words = line.match(/[a-z\d][\w.-]*[a-z\d]/gi) ?? [];
  // Of errors that are wrapped in one another, the last names where it began.
  const named = words.reverse().flatMap((word) => hosts.get(word) ?? serviceOf(word, namespace, services) ?? []);
  const isOther = (name: string): boolean => services.has(name) && !backends.get(name)?.includes(speaker);
  const meant = [...new Set(named)].filter(isOther);
  if (meant.length > 0 || (sign !== 'crowded' && sign !== 'readOnly')) return meant;
  // A database's refusal seldom has the database's name in it. A Secret may hold the address of another.
  const called = [...new Set(addresses.get(speaker)?.map(({ service }) => service))].filter(isOther);
  const usesSecrets = containersOf(speaker.template).some(({ envFrom = [] }) =>
    envFrom.some(({ secretRef }) => secretRef),
  );
  const stateful = called.filter((name) => backends.get(name)?.[0]?.kind === 'StatefulSet');
  const candidates = stateful.length > 0 ? stateful : called;
  return candidates.length === 1 && !usesSecrets ? candidates : [];
}
