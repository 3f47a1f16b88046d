// Workloads whose own settings keep them from the Services that they call.
import { distance } from 'fastest-levenshtein';
import type { Template } from '../../objects.js';
import type { Address } from '../addresses.js';
import type { Complaints } from '../complaints.js';
import { blame, type Problem, WEIGHT } from '../problem.js';
import type { Scene } from '../scene.js';
import { behind } from './services.js';

const WEB_PORTS = [80, 443, 3000, 8000, 8080, 8443];

export function checkCallers(scene: Scene, complaints: Complaints): Problem[] {
  if (scene.gaps.has('Service')) return [];
  const addresses = [...scene.addresses.values()].flat().filter(({ caller }) => caller.pods.length > 0);
  return addresses.flatMap((address) =>
    scene.services.has(address.service) ? wrongPort(address, scene) : noService(address, scene, complaints),
  );
}

/** The caller's last rollout brought this address. */
function isNew({ caller, service, port }: Address, { rollouts }: Scene): boolean {
  const has = ({ spec }: Template): boolean => {
    const text = JSON.stringify(spec ?? {});
    return new RegExp(`\\b${service}(?![\\w-])`).test(text) && text.includes(String(port ?? ''));
  };
  const previous = rollouts.get(caller)?.previous;
  return previous !== undefined && !has(previous) && has(caller.template);
}

function noService(address: Address, scene: Scene, complaints: Complaints): Problem[] {
  const { caller, service, setting } = address;
  const logged = complaints.get(caller)?.find(({ line }) => line.includes(service));
  const evidence = logged?.line ?? setting;
  const unserved = scene.workloads.find(
    (each) => each.name === service && each.ready > 0 && !scene.servicesOf.has(each),
  );
  if (unserved) {
    const cause = `it has no Service, though ${caller.name} calls it`;
    return [blame(unserved, { cause, evidence, weight: WEIGHT.broken, lacks: 'Service' })];
  }
  const meant = serviceMeant(address, scene);
  const cause = `it calls ${service}, and there is no such Service${meant ? ` (there is ${meant})` : ''}`;
  // Settings often name an optional part that was never installed, so something more must point at this one.
  const pointers = [logged, meant, isNew(address, scene)].filter(Boolean).length;
  return [blame(caller, { cause, evidence, weight: [WEIGHT.note, WEIGHT.failing][pointers] ?? WEIGHT.broken })];
}

/** A Service that the caller does not otherwise use, with that port, and with nearly that name or as the only one with the port. */
function serviceMeant({ caller, service, port }: Address, { services, addresses }: Scene): string | undefined {
  const used = new Set(addresses.get(caller)?.map((address) => address.service));
  const hasPort = (name: string): boolean =>
    services.get(name)?.spec?.ports?.some((each) => each.port === port) ?? false;
  const fitting = [...services.keys()].filter((name) => port === undefined || hasPort(name));

  const isAlike = (name: string): boolean =>
    (name.length > 4 && distance(name, service) <= 2) ||
    service.startsWith(`${name}-`) ||
    name.startsWith(`${service}-`);
  const isOnly = fitting.length === 1 && port !== undefined && !WEB_PORTS.includes(port);
  return fitting.find((name) => !used.has(name) && name !== caller.name && (isOnly || isAlike(name)));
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
