import type { FanOut } from '../../pipeline/types.js';
import { joinGroup } from '../join.js';
import type { StepResult } from '../result.js';
import type { Scope } from '../scope.js';
import { SKIPPED, type Verdict } from '../verdict.js';
import { runBranches } from './branches.js';
import { keepConsents, planItems } from './items.js';

export async function runFanOut(group: FanOut, scope: Scope, record: StepResult): Promise<Verdict> {
  const plans = planItems(group, scope, record);
  if (plans.length === 0 && group.on_empty === 'skip') return SKIPPED;
  if (plans.length === 0 && group.on_empty === 'abort') throw new Error('over: the list is empty (on_empty: abort)');
  const items = await runBranches(plans, scope, group);
  const verdict = await joinGroup(group, scope, record, items);
  if (verdict.status === 'completed') keepConsents(scope, record, items);
  return verdict;
}
