// Services that lead nowhere. The workload behind one is named, where there is one.
import type { V1ServicePort } from '@kubernetes/client-node';
import { containersOf, isLive, lastSeen, said, type Service, spellLabels, timeOf } from '../../objects.js';
import { blame, type Fault, type Problem, WEIGHT } from '../problem.js';
import { LATELY, type Scene } from '../scene.js';
import { isBatch, type Workload } from '../workloads.js';

export function checkServices(scene: Scene): Problem[] {
  return [...scene.services].flatMap(([name, service]) => {
    if (service.spec?.type === 'ExternalName') return [];
    const backends = scene.backends.get(name) ?? [];
    const failure = scene
      .eventsOf('Service', service)
      .find((event) => event.type === 'Warning' && scene.now - lastSeen(event) < LATELY);
    const isPending = service.spec?.type === 'LoadBalancer' && !service.status?.loadBalancer?.ingress?.length;
    const unbalanced = failure &&
      isPending && { cause: `Service ${name} gets no load balancer`, evidence: said(failure), weight: WEIGHT.failing };
    return [
      ...(unbalanced ? [blame(behind(name, scene), unbalanced)] : []),
      ...(service.spec?.selector ? wrongSelector(service, backends, scene) : noEndpoints(name, scene)),
      ...backends.flatMap((workload) => {
        const fault = wrongPort(service, workload, scene);
        return fault ? blame(workload, fault) : [];
      }),
    ];
  });
}

/** The workload behind a Service, or else the Service itself. */
export function behind(service: string, { backends }: Scene): { kind: string; name: string } {
  return backends.get(service)?.[0] ?? { kind: 'Service', name: service };
}

function wrongSelector({ metadata, spec }: Service, backends: Workload[], scene: Scene): Problem[] {
  if (scene.gaps.has('Pod')) return [];
  const { name } = metadata;
  const selector = spec?.selector ?? {};
  // A Service that nobody is known to call may be a leftover.
  const unclaimed = { weight: WEIGHT.minor, since: timeOf(metadata.creationTimestamp) };
  const unserved = (workload: Workload): boolean =>
    !isBatch(workload) && workload.ready > 0 && !scene.servicesOf.has(workload);
  const namesake = scene.workloads.find((workload) => workload.name === name && !isBatch(workload));
  // It leads to a workload that has a Service of its own name, and past the one that has its name.
  const isAstray = namesake && unserved(namesake) && backends.every((other) => scene.services.has(other.name));
  if (backends.length > 0 && !isAstray) return [];
  const meant = namesake ?? closest(name, selector, scene.workloads);
  const what = backends[0] ? `selects the pods of ${backends[0].name}` : 'selects no pods';
  if (!meant) {
    const worth = scene.callers.has(name) ? { weight: WEIGHT.failing } : unclaimed;
    return [
      blame(
        { kind: 'Service', name },
        { cause: `it ${what}`, evidence: `selector ${spellLabels(selector)}`, ...worth },
      ),
    ];
  }
  const { 'pod-template-hash': hash, ...labels } = meant.labels;
  const evidence = `selector ${spellLabels(selector)}, but the pods have ${spellLabels(labels)}`;
  const isNeeded = meant === namesake || unserved(meant) || scene.callers.has(name);
  // One of several Services may be empty by design, as for the replicas of a database that has none.
  return [blame(meant, { cause: `Service ${name} ${what}`, evidence, weight: isNeeded ? WEIGHT.broken : WEIGHT.note })];
}

/** The workload that shares most with a Service: the start of its name, and the labels that tell workloads apart. */
function closest(name: string, selector: Record<string, string>, workloads: Workload[]): Workload | undefined {
  const startAlike = (a: string, b: string): boolean => a.startsWith(b) || b.startsWith(a);
  const scored = workloads
    .filter((workload) => !isBatch(workload))
    .map((workload) => {
      const values = Object.values(workload.labels).filter((value) => value.length > 2);
      const shared = Object.values(selector).filter((wanted) => values.some((value) => startAlike(value, wanted)));
      return { workload, score: shared.length + Number(startAlike(name, workload.name)) };
    });
  const [best, next] = scored.sort((a, b) => b.score - a.score);
  return best && best.score > (next?.score ?? 0) ? best.workload : undefined;
}

function noEndpoints(name: string, { objects, gaps, callers }: Scene): Problem[] {
  const slices = objects.EndpointSlice.filter(
    ({ metadata }) => metadata.labels?.['kubernetes.io/service-name'] === name,
  );
  if (
    gaps.has('EndpointSlice') ||
    !callers.has(name) ||
    slices.some(({ endpoints }) => (endpoints as unknown[] | null)?.length)
  )
    return [];
  const fault = {
    cause: 'it has no endpoints',
    evidence: 'no selector, and no addresses in an EndpointSlice',
    weight: WEIGHT.failing,
  };
  return [blame({ kind: 'Service', name }, fault)];
}

function wrongPort({ metadata, spec }: Service, workload: Workload, scene: Scene): Fault | undefined {
  const { name } = metadata;
  const containers = containersOf(workload.pods.find(isLive) ?? workload.template);
  const declared = containers.flatMap(({ ports = [] }) => ports);
  const targetOf = ({ targetPort, port }: V1ServicePort): string | number => targetPort ?? port;
  const declaring = (port: V1ServicePort): typeof declared =>
    declared.filter((each) => [each.name, each.containerPort].includes(targetOf(port)));
  const fits = (port: V1ServicePort): boolean =>
    declaring(port).some(({ protocol = 'TCP' }) => protocol === (port.protocol ?? 'TCP'));
  // A pod need not declare its ports, so a number counts as served if a probe or a setting has it.
  const settings = containers.map(({ ports, image, resources, ...rest }) => rest);
  const isMentioned = (port: number): boolean => new RegExp(`(?<!\\d)${port}(?!\\d)`).test(JSON.stringify(settings));
  const ports = spec?.ports ?? [];
  const wrong = ports.filter((port) => {
    const target = targetOf(port);
    if (fits(port)) return false;
    return typeof target === 'string' || declaring(port).length > 0 || (declared.length > 0 && !isMentioned(target));
  });
  const isCalled = ({ port }: V1ServicePort): boolean =>
    scene.callers.get(name)?.some((address) => address.port === port) ?? false;
  const port = wrong.find(isCalled) ?? wrong[0];
  if (!port) return;
  const isOnlyWay = wrong.length === ports.length || isCalled(port);
  // An extra port that nobody is known to call, beside ports that serve all that the pod declares, harms no one.
  if (!isOnlyWay && declared.every((each) => ports.some((other) => fits(other) && declaring(other).includes(each))))
    return;
  const has = declared.map(
    (each) => `${each.containerPort}/${each.protocol ?? 'TCP'}${each.name ? ` (${each.name})` : ''}`,
  );
  return {
    cause: `Service ${name} sends to a ${declaring(port).length > 0 ? 'protocol' : 'port'} that its pods do not serve`,
    evidence: `port ${port.port} goes to ${targetOf(port)}/${port.protocol ?? 'TCP'}, but the pods declare ${has.join(', ') || 'no ports'}`,
    weight: isOnlyWay ? WEIGHT.broken - 5 : WEIGHT.minor,
    since: isOnlyWay ? undefined : timeOf(metadata.creationTimestamp),
  };
}
