// An approval, live. Its terms are journaled before anyone is asked, so every pass knows what the approvers saw.
import { isRecord, mapValues, toList } from '../../base/values.js';
import { type Draft, fillDraft } from '../../pipeline/config-template.js';
import { printValue } from '../../template/index.js';
import { errorText } from '../errors.js';
import type { ApprovalRequest, Decision } from '../host.js';
import type { Errand, Obstacle } from '../replay/errand.js';
import type { Preview } from './preview.js';

export interface Rendered extends Preview {
  draft: Draft;
  isSideEffect: boolean;
}

export interface Terms extends Pick<ApprovalRequest, 'approvers' | 'min_approvals' | 'while_firing' | 'preview'> {
  is: 'terms';
  on_reject: 'abort' | 'stop';
}

export async function settleTerms(
  errand: Errand,
  draft: Draft,
  next: Rendered | null,
  deed: string,
): Promise<Terms | Obstacle | { is: 'error'; error: string }> {
  const obstacle = await errand.turn(deed);
  if (obstacle) return obstacle;
  const { env, masker } = errand.run.host;
  try {
    if (next?.isSideEffect) fillDraft(next.draft, env, masker);
    const preview = next && { step: next.step, executor: next.executor, prompt: next.prompt, config: next.config };
    // Approvers' names are no secrets, even when they come from the environment: they are shown and recorded.
    return { ...readTerms(fillDraft(draft, env, { add: () => undefined })), preview: masker.value(preview) };
  } catch (error) {
    return { is: 'error', error: `the approval cannot be asked for: ${errorText(error, masker)}` };
  }
}

function readTerms(config: Record<string, unknown>): Omit<Terms, 'preview'> {
  const { approvers: named, while_firing: labels, min_approvals: quorum = 1, on_reject = 'abort' } = config;
  const approvers = named === undefined || named === null ? null : toList(named).map((name) => printValue(name).trim());
  const min_approvals = Number(quorum);
  // With nobody named, the config's approvers would step in for the ones that the author meant.
  if (approvers && (approvers.length === 0 || approvers.includes(''))) throw new Error('approvers came out empty');
  if (!Number.isInteger(min_approvals) || min_approvals < 1) throw new Error('min_approvals must be 1 or more');
  if (on_reject !== 'abort' && on_reject !== 'stop') throw new Error('on_reject must be abort or stop');
  const while_firing = isRecord(labels) ? mapValues(labels, (value) => printValue(value)) : null;
  return { is: 'terms', approvers, min_approvals, on_reject, while_firing };
}

/** `wasAsked`: an earlier pass may have made the request. */
export async function awaitDecision(
  errand: Errand,
  request: ApprovalRequest,
  wasAsked: boolean,
  deed: string,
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
