// Quotas of things other than pods. Whoever is refused one gets an error, but the cluster keeps no event of it.
import { own } from '../../../../../base/values.js';
import { containersOf, timeOf } from '../../objects.js';
import { blame, type Problem, WEIGHT } from '../problem.js';
import { LATELY, type Scene } from '../scene.js';
import { keyOf } from '../workloads.js';

const GI = 2 ** 30;
const SCALES: Record<string, number> = {
  m: 1e-3,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
  Ki: 2 ** 10,
  Mi: 2 ** 20,
  Gi: GI,
  Ti: 2 ** 40,
};
const COUNTED_BY = { Service: /(^|\/)services$/, claim: /requests\.storage$|persistentvolumeclaims$/ };

interface Use {
  resource: string;
  used: number;
  hard: number;
  since: number;
  evidence: string;
}

function amountOf(quantity: string): number {
  return Number.parseFloat(quantity) * (own(SCALES, /[a-z]*$/i.exec(quantity)?.[0] ?? '') ?? 1);
}

/** The size of a claim that was refused is not known, so for storage little room counts as none. */
function isTight({ resource, used, hard }: Use): boolean {
  return hard - used <= (resource.endsWith('requests.storage') ? Math.max(GI, hard / 5) : 0);
}

/** Also marks the problems that a quota explains. One that is merely full may well be meant so. */
export function checkQuotas(scene: Scene, problems: Problem[]): Problem[] {
  const namespace = { kind: 'Namespace', name: scene.namespace };
  const uses = scene.objects.ResourceQuota.flatMap(({ metadata, status }) =>
    Object.entries(status?.hard ?? {}).map(([resource, hard]) => {
      const used = status?.used?.[resource] ?? '0';
      const evidence = `ResourceQuota ${metadata.name}: ${resource} used ${used}, limited to ${hard}`;
      return {
        resource,
        used: amountOf(used),
        hard: amountOf(hard),
        since: timeOf(metadata.creationTimestamp),
        evidence,
      };
    }),
  );
  return uses.filter(isTight).flatMap(({ resource, used, hard, since, evidence }) => {
    const victims = problems.filter(({ lacks }) => lacks && COUNTED_BY[lacks].test(resource));
    for (const victim of victims) victim.blames = [...(victim.blames ?? []), keyOf(namespace)];
    const cause = `its quota of ${resource} is ${used < hard ? 'nearly ' : ''}used up`;
    if (victims[0]) {
      return blame(namespace, {
        cause: `${cause}, and ${victims[0].name} lacks a ${victims[0].lacks ?? ''}`,
        evidence,
        weight: WEIGHT.broken,
      });
    }
    if (used < hard || used === 0) return [];
    const isNew = scene.now - since < 4 * LATELY;
    const unserved = isNew && COUNTED_BY.Service.test(resource) ? withoutService(scene) : undefined;
    if (unserved)
      return blame(namespace, { cause: `${cause}, and ${unserved} has no Service`, evidence, weight: WEIGHT.failing });
    return blame(namespace, { cause, evidence, weight: used > hard || isNew ? WEIGHT.minor : WEIGHT.note });
  });
}

function withoutService({ workloads, servicesOf }: Scene): string | undefined {
  const serving = workloads.filter(
    ({ ready, template }) => ready > 0 && containersOf(template).some(({ ports }) => ports?.length),
  );
  return serving.find((workload) => !servicesOf.has(workload))?.name;
}
