import { personName } from '../../base/lines.js';
import type { Approval } from '../../pipeline/types.js';
import { denied } from '../side-effects/denials.js';
import { upcomingSteps } from '../approvals/lookahead.js';
import { describeRequest, previewsOf } from '../approvals/preview.js';
import { awaitDecision } from '../approvals/await-decision.js';
import { escalateIfPartlySent } from '../side-effects/sent.js';
import { mustBeSendable, renderUpcoming } from '../approvals/show-upcoming.js';
import { changesSince } from '../approvals/target-state.js';
import { skippedActionOf, settleTerms, type Terms, termsKey } from '../approvals/terms.js';
import { errorText, FatalError, rendering } from '../errors.js';
import { quotesOf } from '../evidence.js';
import type { ApprovalRequest, Decision } from '../host.js';
import type { Blocker } from '../replay/pending-operation.js';
import type { StepResult } from '../result.js';
import { journalKey, type Scope, variablesAt } from '../scope.js';
import { shown } from '../shown.js';
import { COMPLETED, CANCELLED_ELSEWHERE, endsItem, endsRun, blockedBy, type Verdict } from '../verdict.js';

const MOST_DESCRIBED = 5;

export async function runApproval(approval: Approval, scope: Scope, record: StepResult): Promise<Verdict> {
  const { run, branch } = scope;
  const path = record.step;
  const variables = variablesAt(scope, path);
  const prompt = run.host.masker.text(
    rendering('prompt_template', false, () => approval.prompt?.render(variables) ?? ''),
  );
  const draft = rendering('executor_config', true, (options) => approval.config.render(variables, options));
  record.prompt = prompt;
  if (run.input.mode === 'shadow') {
    const reason = `shadow mode: it would have asked for approval at "${path}"${describeWhatFollows(approval, scope)}`;
    return endsRun(path, 'stop', reason);
  }

  const key = journalKey(scope, 'approval', path);
  const question = { approval, scope, path, variables, draft };
  const terms = await run.journaled(branch, termsKey(key), (operation) => settleTerms(operation, question));
  if (terms.is === 'error') throw new FatalError(terms.error);
  if (terms.is !== 'terms') return blockedBy(terms, path);

  const { is, on_reject, guardsSideEffects, ...asked } = terms;
  const previews = previewsOf(terms);
  const skippedAction = skippedActionOf(previews[0]?.step ?? path);
  const { timeout_seconds } = approval;
  // The consent keeps the previews as they are: a mask in them would let any value through.
  const masked = previews.map((preview) => shown(preview, run.seen));
  const showing = { previews: masked, preview: masked[0] ?? null };
  const request: ApprovalRequest = { ...asked, ...showing, key, step: path, prompt, timeout_seconds };
  const before = scope.outputs.records();
  const quotes = quotesOf(before);
  if (quotes.length > 0) request.quotes = quotes;
  const cutShort = before.flatMap(({ step, cut_short = [] }) => cut_short.map((note) => `${step}: ${note}`));
  if (cutShort.length > 0) request.cut_short = cutShort.slice(0, MOST_DESCRIBED);
  record.status = 'waiting';
  record.attempts = 1;
  branch.branchSlot.leave();
  const wasAsked = !run.timeline.isLive;
  const answer = await run.journaled(branch, key, async (operation) => {
    const outcome = await awaitDecision(
      operation,
      shown(request, run.seen),
      wasAsked,
      terms.only_undoes ? undefined : skippedAction,
    );
    const blocker = 'is' in outcome ? outcome : withdrawal(outcome, skippedAction);
    return blocker && guardsSideEffects ? escalateIfPartlySent(blocker, approval, scope) : outcome;
  });
  record.status = 'running';
  // The run is marked as ending first, so that the ending does not wait for a branch slot.
  const verdict =
    'is' in answer ? blockedBy(answer, path, true) : afterDecision(answer, approval, terms, path, skippedAction);
  for (const { reach } of verdict.endings) if (reach === 'run') branch.markEnding(reach);
  await branch.branchSlot.acquire();

  record.output = verdict.output;
  if (verdict.output) {
    // `while_firing: false` unbinds nested items too, whereas written labels leave them bound to their own alerts.
    const writtenAtDepth =
      approval.while_firing === false ? Infinity : approval.while_firing && scope.iterations.length;
    const by = verdict.output.approved_by as string[];
    const changes = previews.some(({ state }) => state)
      ? await run.journaled(branch, termsKey(`${key}:again`), async (operation) => {
          // After a pause, it is how things stand at its end that counts.
          await operation.waitWhileSuspended();
          return changesSince(previews, upcomingSteps(approval, scope), run);
        })
      : [];
    scope.consents.push({ by, whileFiring: terms.while_firing, writtenAtDepth, previews, changes });
  }
  return verdict;
}

function describeWhatFollows(approval: Approval, scope: Scope): string {
  const { masker } = scope.run.host;
  const upcoming = upcomingSteps(approval, scope);
  const described = upcoming.slice(0, MOST_DESCRIBED).map((each) => {
    try {
      return describeRequest(renderUpcoming(each, masker));
    } catch (error) {
      const problem = `"${each.path}" could not be sent: ${errorText(error, masker)}`;
      if (mustBeSendable(each)) throw new FatalError(problem, { cause: error });
      return `"${each.path}"`;
    }
  });
  if (upcoming.length > MOST_DESCRIBED) described.push(`${upcoming.length - MOST_DESCRIBED} more`);
  return described.length > 0 ? `, and then sent ${described.join(', ')}` : '';
}

function withdrawal(decision: Decision, skippedAction: string): Blocker | null {
  return decision.status === 'withdrawn' && decision.why !== 'run_ending' ? denied(decision.why, skippedAction) : null;
}

function afterDecision(
  decision: Decision,
  approval: Approval,
  terms: Terms,
  path: string,
  skippedAction: string,
): Verdict {
  switch (decision.status) {
    case 'approved':
      return { ...COMPLETED, output: { approved_by: decision.by } };
    case 'rejected': {
      const reason = `rejected by ${personName(decision.by)}${decision.comment ? `: ${decision.comment}` : ''}`;
      return terms.on_reject === 'stop'
        ? endsItem(path, reason, true)
        : endsRun(path, 'abort', reason, approval.on_abort);
    }
    case 'expired': {
      const cause = decision.reason ?? `the approval timed out after ${approval.timeout_seconds} s`;
      return endsRun(path, 'escalate', `${cause}, so ${skippedAction}`);
    }
    case 'withdrawn': {
      const blocker = withdrawal(decision, skippedAction);
      return blocker ? blockedBy(blocker, path, true) : CANCELLED_ELSEWHERE;
    }
  }
}
