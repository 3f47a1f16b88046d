import type { Parallel } from '../../pipeline/types.js';
import { joinGroup } from '../join.js';
import type { StepResult } from '../result.js';
import type { Scope } from '../scope.js';
import type { Verdict } from '../verdict.js';
import { type Plan, runBranches } from './branches.js';

export async function runParallel(group: Parallel, scope: Scope, record: StepResult): Promise<Verdict> {
  const plans = group.steps.map((entry): Plan => ({
    name: entry.name,
    item: null,
    weight: entry.weight,
    run: (branch) => branch.runEntry(entry, branch),
  }));
  const branches = await runBranches(plans, scope, group);
  // Approvals given in its branches stand before whatever follows the group.
  const before = scope.consents.length;
  for (const branch of branches) scope.consents.push(...branch.scope.consents.slice(before));
  return joinGroup(group, scope, record, branches);
}
