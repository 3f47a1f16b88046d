// Runs the branches of a `parallel`, `fan_out` or `loop`, each with its own outputs, approvals and timeout.
import { Slots } from '../../base/slots.js';
import { extended } from '../../base/values.js';
import type { Parallel } from '../../pipeline/types.js';
import { Branch } from '../branch.js';
import type { BranchResult } from '../join.js';
import { joinPath } from '../outputs.js';
import { Stopwatch } from '../replay/stopwatch.js';
import { journalKey, type Iteration, type Scope, type RecordTree } from '../scope.js';
import { BranchSlot } from '../branch-slot.js';
import { CANCELLED_ELSEWHERE, type Verdict } from '../verdict.js';

/** A branch before it runs. */
export interface BranchPlan extends Omit<BranchResult, 'verdict'> {
  /** An item's variables. With them, what the branch holds is keyed under its name. */
  locals?: Record<string, unknown>;
  iteration?: Iteration;
  run(scope: Scope): Promise<Verdict>;
}

export type FinishedBranch = BranchResult & { scope: Scope };

type Rules = Partial<Pick<Parallel, 'max_concurrency' | 'timeout_seconds' | 'on_failure'>>;

/** Gives their verdicts in declared order, and makes their outputs visible to what comes after. */
export async function runBranches(plans: readonly BranchPlan[], scope: Scope, rules: Rules): Promise<FinishedBranch[]> {
  if (plans.length === 0) return [];
  const slots = rules.max_concurrency ? new Slots(rules.max_concurrency) : null;
  const outerSlot = scope.branch.branchSlot;
  const group = new Branch(scope.branch);
  const branches = plans.map((plan) => {
    const branchSlot = new BranchSlot(outerSlot, slots, () => branch.isEnding || branch.isCancelled);
    const branch: Branch = new Branch(group, branchSlot, rules.on_failure === 'partial_ok');
    const { name, item, weight } = plan;
    return { name, item, weight, plan, scope: branchScope(plan, scope, branch), verdict: CANCELLED_ELSEWHERE };
  });

  let unfinished = branches.length;
  const running = branches.map(async (each) => {
    const { branch } = each.scope;
    await branch.branchSlot.acquire();
    if (rules.timeout_seconds) limitTime(each.scope, joinPath(scope.path, each.name), rules.timeout_seconds);
    if (!branch.isCancelled) each.verdict = await each.plan.run(each.scope);
    if (rules.on_failure === 'fail_fast' && each.verdict.endings.some(({ action }) => action === 'fail'))
      group.cancel();
    // The last branch takes the outer slot back for the group before it leaves, so no sibling takes it in between.
    if (--unfinished === 0) await outerSlot.acquire();
    branch.branchSlot.leave(true);
  });
  // From here the branches keep the outer slot, and free it if all of them wait for approvals.
  outerSlot.leave();
  await Promise.all(running);

  for (const each of branches) scope.outputs.adopt(each.scope.outputs, each.plan.locals ? each.name : '');
  return branches;
}

function branchScope({ name, locals, iteration }: BranchPlan, scope: Scope, branch: Branch): Scope {
  const path = locals ? joinPath(scope.path, name) : scope.path;
  const records: RecordTree = [];
  scope.records.push(records);
  return {
    ...scope,
    branch,
    path,
    records,
    outputs: scope.outputs.fork(path),
    consents: [...scope.consents],
    locals: locals ? extended(scope.locals, locals) : scope.locals,
    iterations: iteration ? [...scope.iterations, iteration] : scope.iterations,
  };
}

function limitTime(scope: Scope, path: string, seconds: number): void {
  const { branch, run } = scope;
  const key = journalKey(scope, 'timeout', path);
  run.timeline.on(key, () => {
    branch.timeout = { path, seconds };
    branch.cancel();
  });
  const stopwatch = new Stopwatch(run.timers, seconds * 1000, () => {
    if (!run.timeline.has(key)) run.timeline.write(key, null);
  });
  branch.stopwatches = [...branch.stopwatches, stopwatch];
}
