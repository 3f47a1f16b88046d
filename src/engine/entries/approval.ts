import { messageOf } from '../../base/text.js';
import type { Approval } from '../../pipeline/types.js';
import { APPROVER, describe, renderStep } from '../calls/preview.js';
import { awaitDecision, type Rendered, settleTerms, type Terms } from '../calls/question.js';
import { REFUSALS } from '../calls/side-effect.js';
import { FatalError, holds, rendering } from '../errors.js';
import type { Decision } from '../host.js';
import { joinPath } from '../outputs.js';
import type { StepResult } from '../result.js';
import { termsKey } from '../run.js';
import { factKey, type Scope, variablesAt } from '../scope.js';
import { COMPLETED, CUT_SHORT, endsItem, endsRun, hinderedBy, type Verdict } from '../verdict.js';

export async function runApproval(approval: Approval, scope: Scope, record: StepResult): Promise<Verdict> {
  const { run, branch } = scope;
  const path = record.step;
  const variables = variablesAt(scope, path);
  const prompt = run.host.masker.text(
    rendering('prompt_template', false, () => approval.prompt?.render(variables) ?? ''),
  );
  const draft = rendering('executor_config', true, (options) => approval.config.render(variables, options));
  const next = renderNext(approval, scope);
  record.prompt = prompt;
  if (run.input.mode === 'shadow') {
    const then = next ? `, and then sent ${describe(next)}` : '';
    return endsRun(path, 'stop', `shadow mode: it would have asked for approval at "${path}"${then}`);
  }

  const deed = `"${approval.previews ? joinPath(scope.path, approval.previews.name) : path}" was not done`;
  const key = factKey(scope, 'approval', path);
  const terms = await run.once(branch, termsKey(key), (errand) => settleTerms(errand, draft, next, deed));
  if (terms.is === 'error') throw new FatalError(terms.error);
  if (terms.is !== 'terms') return hinderedBy(terms, path);

  const { is, on_reject, ...asked } = terms;
  const request = { ...asked, key, step: path, prompt, timeout_seconds: approval.timeout_seconds };
  record.status = 'waiting';
  record.attempts = 1;
  branch.seat.leave();
  const wasAsked = !run.timeline.isLive;
  const answer = await run.once(branch, key, (errand) => awaitDecision(errand, request, wasAsked, deed));
  record.status = 'running';
  // First, so that an ending does not wait for a seat.
  const verdict = 'is' in answer ? hinderedBy(answer, path) : afterDecision(answer, approval, terms, path, deed);
  for (const { reach } of verdict.endings) if (reach === 'run') branch.doom(reach);
  await branch.seat.sit();

  record.output = verdict.output;
  if (verdict.output) {
    scope.consents.push({ whileFiring: terms.while_firing, next: approval.previews, preview: terms.preview });
  }
  return verdict;
}

/** The next step as it would be sent once approved. Nobody is asked to approve a side effect that cannot be sent. */
function renderNext({ name, previews: step }: Approval, scope: Scope): Rendered | null {
  if (!step) return null;
  const path = joinPath(scope.path, step.name);
  const outputs = scope.outputs.fork(scope.path);
  outputs.set(name, 'completed', { approved_by: [APPROVER] });
  const variables = variablesAt({ locals: scope.locals, outputs }, path);
  try {
    if (step.when && !holds('when', step.when, variables)) return null;
    return { ...renderStep(step, path, variables, scope.run.host.masker), isSideEffect: step.side_effect };
  } catch (error) {
    if (step.side_effect) throw new FatalError(`"${path}" could not be sent: ${messageOf(error)}`, { cause: error });
    return null;
  }
}

function afterDecision(decision: Decision, approval: Approval, terms: Terms, path: string, deed: string): Verdict {
  switch (decision.status) {
    case 'approved':
      return { ...COMPLETED, output: { approved_by: decision.by } };
    case 'rejected': {
      const reason = `rejected by ${decision.by}${decision.comment ? `: ${decision.comment}` : ''}`;
      return terms.on_reject === 'stop'
        ? endsItem(path, reason, true)
        : endsRun(path, 'abort', reason, approval.on_abort);
    }
    case 'expired': {
      const cause = decision.reason ?? `the approval timed out after ${approval.timeout_seconds} s`;
      return endsRun(path, 'escalate', `${cause}, so ${deed}`);
    }
    case 'withdrawn': {
      if (decision.why === 'run_ending') return CUT_SHORT;
      const [action, cause] = REFUSALS[decision.why];
      return action === 'stop'
        ? endsItem(path, `${cause}, so ${deed}`, true)
        : endsRun(path, action, `${cause}, so ${deed}`);
    }
  }
}
