// How the branches of a `parallel`, `fan_out` or `loop` come to one verdict.
import { extended } from '../base/values.js';
import type { FanOut, Parallel } from '../pipeline/types.js';
import { throughGate } from './gate.js';
import { joinedSummary } from './joined-summary.js';
import { listRecords } from './record.js';
import type { Output, StepResult } from './result.js';
import type { Scope } from './scope.js';
import { COMPLETED, CANCELLED_ELSEWHERE, endedBy, type Ending, SKIPPED, succeeded, type Verdict } from './verdict.js';

export interface BranchResult {
  name: string;
  item: unknown;
  weight: number;
  verdict: Verdict;
}

type Group = Parallel | FanOut;

export function joinGroup(
  group: Group,
  scope: Scope,
  record: StepResult,
  branches: readonly BranchResult[],
): Verdict | Promise<Verdict> {
  const isParallel = group.kind === 'parallel';
  const vetoes = isParallel ? itemEndings(branches).filter(({ isVeto }) => isVeto) : [];
  const overriding = overridingVerdict(branches, group.on_failure === 'partial_ok');
  // An outer `partial_ok` may contain the error, but not the veto beside it.
  if (overriding) return { ...overriding, endings: [...overriding.endings, ...vetoes] };
  if (branches.length > 0 && branches.every(({ verdict }) => verdict.status === 'skipped')) return SKIPPED;
  const score = scoreOf(group.join, branches);
  const output = publishOutput(scope, record, branches, { confidence: score });
  const verdict = completedOrStopped(branches, isParallel && (group.join !== 'any_must_pass' || vetoes.length > 0));
  const uncheckedReason = uncheckedReasonOf(group.join, branches);
  const whyUnanswered = score === 0 ? whyNoneAnswered(scope, record, branches) : undefined;
  return throughGate(group, scope, record, { ...verdict, score, output, uncheckedReason, whyUnanswered });
}

/** If no branch succeeded, their errors say more than the score of 0. */
function whyNoneAnswered(scope: Scope, { step }: StepResult, branches: readonly BranchResult[]): string | undefined {
  if (branches.some(({ verdict }) => succeeded(verdict))) return undefined;
  const failed = listRecords(scope.records).findLast(({ parent, error }) => parent === step && error !== null);
  return failed && `no branch answered (${failed.step}: ${failed.error ?? ''})`;
}

/** Unless all must pass, a branch whose tools all failed is only a score of 0, provided another scored better. */
function uncheckedReasonOf(join: Group['join'], branches: readonly BranchResult[]): string | null {
  const unchecked = branches.find(({ verdict }) => verdict.uncheckedReason);
  if (!unchecked) return null;
  const isOutvoted = join !== 'all_must_pass' && branches.some(({ verdict }) => succeeded(verdict) && verdict.score);
  return isOutvoted ? null : `in branch ${unchecked.name}, ${unchecked.verdict.uncheckedReason ?? ''}`;
}

/** The verdict if a branch was cancelled, or ended the group or the run, which no join can outvote. Else null. */
export function overridingVerdict(branches: readonly BranchResult[], containsErrors: boolean): Verdict | null {
  const endings = branches.flatMap(({ verdict }) =>
    verdict.endings.filter(({ reach }) => reach === 'run' || (reach === 'branch' && !containsErrors)),
  );
  if (endings.length > 0) return endedBy(endings);
  return branches.some(({ verdict }) => verdict.status === 'cancelled') ? CANCELLED_ELSEWHERE : null;
}

/** Stopped if all branches said `proceed: false`, or with `oneIsEnough` if any did. */
export function completedOrStopped(branches: readonly BranchResult[], oneIsEnough: boolean): Verdict {
  const allAgree = branches.every(({ verdict }) => verdict.status === 'stopped' || verdict.status === 'skipped');
  const stops = oneIsEnough || allAgree ? itemEndings(branches) : [];
  return stops.length > 0 ? endedBy(stops) : COMPLETED;
}

function itemEndings(branches: readonly BranchResult[]): Ending[] {
  return branches.flatMap(({ verdict }) => verdict.endings.filter(({ reach }) => reach === 'item'));
}

/** Makes the output that later steps see, which is also their `previous_output`. */
export function publishOutput(
  scope: Scope,
  record: StepResult,
  branches: readonly BranchResult[],
  fields: Output = {},
): Output {
  const rows = branches.map(({ name, item, verdict: { status, output } }) => ({ name, item, status, output }));
  return (record.output = scope.outputs.latest = extended(fields, { summary: joinedSummary(rows), branches: rows }));
}

function scoreOf(join: Group['join'], branches: readonly BranchResult[]): number | null {
  if (branches.length === 0) return 1;
  const good = branches.filter(({ verdict }) => succeeded(verdict));
  if (good.length === 0) return 0;
  const scored = good.flatMap(({ weight, verdict: { score } }) => (score === null ? [] : [{ weight, score }]));
  if (scored.length === 0) return null;
  if (join === 'all_must_pass') return scored.reduce((lowest, { score }) => Math.min(lowest, score), 1);
  if (join === 'any_must_pass') return scored.reduce((highest, { score }) => Math.max(highest, score), 0);
  const weights = scored.reduce((sum, { weight }) => sum + weight, 0);
  const mean = scored.reduce((sum, { weight, score }) => sum + score * (weight / weights), 0);
  // Without the noise, so that templates and conditions also see three 0.7s as 0.7.
  return Number(mean.toFixed(12));
}
