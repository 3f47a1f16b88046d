import { CRITICAL, severityRank } from '../../alerts/severity.js';
import type { AttemptRequest } from '../calls/call.js';
import { denial, type Denied } from '../replay/pending-operation.js';
import type { RunState } from '../run-state.js';
import { dollars } from './cost.js';

/** The config's `budget.daily_cost`. */
export interface DailyBudget {
  limit: number;
  /** Never rejects. */
  isSpent(): Promise<boolean>;
}

/**
 * Whether this call to an agent may be withheld. A step that has begun is finished, since its answer is paid for, and so
 * is a remediation: half of one is worse than its cost.
 */
export function isBoundByDay({ input, begun }: RunState, request: AttemptRequest): boolean {
  if (request.purpose !== 'task' || request.attempt > 1 || request.isApproved || begun.size > 0) return false;
  return !input.alerts.some(({ labels }) => severityRank(labels.severity) === CRITICAL);
}

export async function denyIfSpent(budget: DailyBudget): Promise<Denied | null> {
  if (!(await budget.isSpent())) return null;
  const cause = `the daily budget of ${dollars(budget.limit)} is spent`;
  const effect = 'until 00:00 UTC only critical alerts get agents. Others are posted with what was found without one';
  return { ...denial('escalate', cause, effect), bar: { kind: 'over_daily_cost' } };
}
