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
  // Its branches' approvals cover what follows. Missed ones go last, so that no given approval hides one.
  const gained = branches.flatMap((branch) => branch.scope.consents.slice(scope.consents.length));
  scope.consents.push(...gained.filter((each) => !isMissedApproval(each)), ...gained.filter(isMissedApproval));
  return joinGroup(group, scope, record, branches);
}
