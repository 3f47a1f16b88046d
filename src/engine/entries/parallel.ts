import type { Parallel } from '../../pipeline/types.js';
import { joinGroup } from '../join.js';
import type { StepResult } from '../result.js';
import { isMissedApproval, type Scope } from '../scope.js';
import type { Verdict } from '../verdict.js';
import { type BranchPlan, runBranches } from './branches.js';

export async function runParallel(group: Parallel, scope: Scope, record: StepResult): Promise<Verdict> {
  const plans = group.steps.map((entry): BranchPlan => ({
    name: entry.name,
    item: null,
    weight: entry.weight,
    run: (branch) => branch.runEntry(entry, branch),
  }));
  const branches = await runBranches(plans, scope, group);
  // Approvals in its branches stand before whatever follows the group, and none makes up for another's lapse.
  const gained = branches.flatMap((branch) => branch.scope.consents.slice(scope.consents.length));
  scope.consents.push(...gained.filter((each) => !isMissedApproval(each)), ...gained.filter(isMissedApproval));
  return joinGroup(group, scope, record, branches);
}
