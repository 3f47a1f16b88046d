// The wait for an approval's decision.
import type { ApprovalRequest, Decision } from '../host.js';
import type { Errand, Obstacle } from '../replay/pending-operation.js';

/** `wasAsked`: an earlier pass may have made the request. */
export async function awaitDecision(
  errand: Errand,
  request: ApprovalRequest,
  wasAsked: boolean,
  deed: string | undefined,
): Promise<Decision | Obstacle> {
  const { run } = errand;
  const { approvals, masker } = run.host;
  const { key } = request;
  const settled = (): Decision | Obstacle | undefined => run.decisions.get(key) ?? errand.obstacle(deed);
  run.questions.set(key, errand);

  let answer = await errand.idle(() => settled() ?? (run.isHeld ? undefined : null));
  const asksNow = answer === null;
  answer ??= (await approvals.ask(request)) ?? (await errand.idle(settled));

  run.questions.delete(key);
  if (!('is' in answer))
    return answer.status === 'rejected'
      ? { ...answer, comment: answer.comment && masker.text(answer.comment) }
      : answer;
  if ((wasAsked || asksNow) && !run.timeline.isClosed) await approvals.withdraw(key);
  return answer;
}
