import { own } from '../../../../../base/values.js';
import { blame, type Problem, WEIGHT } from '../problem.js';
import type { Scene } from '../scene.js';

const SCALES: Record<string, number> = {
  m: 1e-3,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
  Ki: 2 ** 10,
  Mi: 2 ** 20,
  Gi: 2 ** 30,
  Ti: 2 ** 40,
};

function amountOf(quantity: string): number {
  return Number.parseFloat(quantity) * (own(SCALES, /[a-z]*$/i.exec(quantity)?.[0] ?? '') ?? 1);
}

interface Use {
  resource: string;
  isOver: boolean;
  evidence: string;
}

function spent({ objects }: Scene): Use[] {
  return objects.ResourceQuota.flatMap(({ metadata, status }) =>
    Object.entries(status?.hard ?? {}).flatMap(([resource, hard]) => {
      const used = status?.used?.[resource] ?? '0';
      const evidence = `ResourceQuota ${metadata.name}: ${resource} used ${used}, limited to ${hard}`;
      return amountOf(used) >= amountOf(hard) ? { resource, isOver: amountOf(used) > amountOf(hard), evidence } : [];
    }),
  );
}

/** A quota that leaves no room for one more of these resources. Whoever is refused gets an error, but no event. */
export function fullQuota(scene: Scene, resources: RegExp): Use | undefined {
  return spent(scene).find(({ resource }) => resources.test(resource));
}

/** A quota that is just full may well be meant so. It is reported only if it is overspent, or other problems blame it. */
export function checkQuotas(scene: Scene, blamed: ReadonlySet<string>): Problem[] {
  const namespace = { kind: 'Namespace', name: scene.namespace };
  const isBlamed = blamed.has(`Namespace/${scene.namespace}`);
  return spent(scene)
    .filter(({ isOver }) => isOver || isBlamed)
    .map(({ resource, evidence }) =>
      blame(namespace, {
        cause: `its quota of ${resource} is used up`,
        evidence,
        weight: isBlamed ? WEIGHT.broken : WEIGHT.minor,
      }),
    );
}
