import type { FanOut } from '../../pipeline/types.js';
import { joinGroup } from '../join.js';
import type { StepResult } from '../result.js';
import type { Scope } from '../scope.js';
import { SKIPPED, type Verdict } from '../verdict.js';
import { runBranches } from './branches.js';
import { planItems } from './items.js';

export async function runFanOut(group: FanOut, scope: Scope, record: StepResult): Promise<Verdict> {
  const plans = planItems(group, scope, record);
  if (plans.length === 0 && group.on_empty === 'skip') return SKIPPED;
  if (plans.length === 0 && group.on_empty === 'abort') throw new Error('over: the list is empty (on_empty: abort)');
  return joinGroup(group, scope, record, await runBranches(plans, scope, group));
}
