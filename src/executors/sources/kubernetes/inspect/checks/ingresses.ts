// Ingresses that route to a Service or a port that is not there.
import { blame, type Problem, WEIGHT } from '../problem.js';
import type { Scene } from '../scene.js';

export function checkIngresses(scene: Scene): Problem[] {
  if (scene.gaps.has('Service')) return [];
  return scene.objects.Ingress.flatMap(({ metadata: { name }, spec }) => {
    const paths = (spec?.rules ?? []).flatMap(({ http }) => http?.paths ?? []);
    return [spec?.defaultBackend, ...paths.map(({ backend }) => backend)].flatMap((backend) => {
      // AWS's load balancer controller takes this for the name of an action.
      if (!backend?.service || backend.service.port?.name === 'use-annotation') return [];
      const { name: target, port } = backend.service;
      const service = scene.services.get(target);
      const ports = service?.spec?.ports ?? [];
      const wanted = port?.number ?? port?.name ?? '';
      if (service?.spec?.type === 'ExternalName' || ports.some((each) => each.port === wanted || each.name === wanted))
        return [];
      const object = scene.backends.get(target)?.[0] ?? scene.workloads.find((workload) => workload.name === target);
      const has = service ? `it has ${ports.map((each) => each.port).join(', ')}` : 'there is no such Service';
      return blame(object ?? { kind: 'Ingress', name }, {
        cause: `Ingress ${name} routes to a ${service ? 'port' : 'Service'} that does not exist`,
        evidence: `backend ${target}:${wanted}, but ${has}`,
        weight: WEIGHT.failing,
      });
    });
  });
}
