import type { Loop } from '../../pipeline/types.js';
import { overridingVerdict, publishOutput, completedOrStopped } from '../join.js';
import type { StepResult } from '../result.js';
import type { Scope } from '../scope.js';
import { COMPLETED, CANCELLED_ELSEWHERE, combine, type Verdict } from '../verdict.js';
import { type FinishedBranch, type BranchPlan, runBranches } from './branches.js';
import { keepConsents, planItems } from './items.js';

export async function runLoop(loop: Loop, scope: Scope, record: StepResult): Promise<Verdict> {
  const plans = planItems(loop, scope, record);
  const items = await (loop.parallel ? sideBySide(plans, scope, loop.max_concurrency) : inTurn(plans, scope));
  const overriding = overridingVerdict(items, false);
  if (overriding) return overriding;
  const verdict = items.length > 0 ? combine(items.map((item) => item.verdict)) : COMPLETED;
  if (verdict.status !== 'completed') return verdict;
  keepConsents(scope, record, items);
  const output = publishOutput(scope, record, items);
  return { ...completedOrStopped(items, false), score: verdict.score, output };
}

/** Each item sees the ones before it. */
async function inTurn(plans: readonly BranchPlan[], scope: Scope): Promise<FinishedBranch[]> {
  const items: FinishedBranch[] = [];
  for (const plan of plans) {
    const done = await runBranches([plan], scope, {});
    items.push(...done);
    scope.outputs.latest = done[0]?.scope.outputs.latest ?? scope.outputs.latest;
    if (overridingVerdict(done, false)) break;
  }
  return items;
}

/** After a stopping item, those in flight finish and no other starts. */
function sideBySide(plans: readonly BranchPlan[], scope: Scope, limit: number | null): Promise<FinishedBranch[]> {
  let hasStopped = false;
  const guarded = plans.map((plan) => ({
    ...plan,
    async run(branch: Scope) {
      const verdict = hasStopped ? CANCELLED_ELSEWHERE : await plan.run(branch);
      if (overridingVerdict([{ ...plan, verdict }], false)) hasStopped = true;
      return verdict;
    },
  }));
  return runBranches(guarded, scope, { max_concurrency: limit });
}
