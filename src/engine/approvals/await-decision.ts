// The wait for an approval's decision.
import type { ApprovalRequest, Decision } from '../host.js';
import type { PendingOperation, Blocker } from '../replay/pending-operation.js';

/** `wasAsked`: an earlier pass may have made the request. */
export async function awaitDecision(
  operation: PendingOperation,
  request: ApprovalRequest,
  wasAsked: boolean,
  skippedAction: string | undefined,
): Promise<Decision | Blocker> {
  const { run } = operation;
  const { approvals, masker } = run.host;
  const { key } = request;
  const settled = (): Decision | Blocker | undefined => run.decisions.get(key) ?? operation.blocker(skippedAction);
  run.awaitedDecisions.set(key, operation);

  let answer = await operation.idleUntil(() => settled() ?? (run.isSuspended ? undefined : null));
  const asksNow = answer === null;
  answer ??= (await approvals.ask(request)) ?? (await operation.idleUntil(settled));

  run.awaitedDecisions.delete(key);
  if (!('is' in answer))
    return answer.status === 'rejected'
      ? { ...answer, comment: answer.comment && masker.text(answer.comment) }
      : answer;
  if ((wasAsked || asksNow) && !run.timeline.isClosed) await approvals.withdraw(key);
  return answer;
}
