// One step, in this order: call, guardrail, verifier, gate, then `proceed`.
import type { Masker } from '../../base/masker.js';
import { extended } from '../../base/values.js';
import { messageOf } from '../../base/text.js';
import type { Step, Target } from '../../pipeline/types.js';
import { MaskedError } from '../../pipeline/template/errors.js';
import type { Expression, Variables } from '../../pipeline/template/types.js';
import { type StepAnswer, Attempts, type StepQuestion } from '../calls/attempts.js';
import { describeRequest, type RenderedStep, renderStep } from '../approvals/preview.js';
import { verifierPrompt } from '../answers/prompts.js';
import { maskOutput } from '../answers/reply.js';
import { shareOf } from '../answers/tool-log.js';
import { doubtAbout, noteGuardrail, noteSurer, SURER } from '../side-effects/doubt.js';
import { factsOf } from '../side-effects/result.js';
import { wasSent } from '../side-effects/sent.js';
import { SideEffect } from '../side-effects/side-effect.js';
import { errorText, FatalError, rendering } from '../errors.js';
import { isBelow, throughGate } from '../gate.js';
import type { Output, StepResult } from '../result.js';
import { isMissedApproval, type Scope, variablesAt } from '../scope.js';
import { COMPLETED, endsItem, endsRun, blockedBy, SKIPPED, type Verdict } from '../verdict.js';
import { lacksSource, tryToRead } from './tool-step.js';

export async function runStep(step: Step, scope: Scope, record: StepResult): Promise<Verdict> {
  const { masker } = scope.run.host;
  const path = record.step;
  if (lacksSource(step, scope)) return SKIPPED;
  if (step.side_effect && !step.reads_if_marked) record.side_effect = true;
  const { undoes } = step.safeguards;
  if (undoes !== null && !wasSent(undoes, scope)) return SKIPPED;
  const variables = variablesAt(scope, path);
  const attempts = new Attempts(step, scope, record, variables);
  const render = (side_effect: boolean): RenderedStep => {
    const rendered = renderStep({ ...step, side_effect }, path, variables, masker);
    record.prompt = rendered.prompt;
    record.request = rendered.config;
    return rendered;
  };
  const task = ({ draft, prompt }: RenderedStep, sideEffect: SideEffect | null): StepQuestion => ({
    purpose: 'task',
    executor: step.executor,
    draft,
    prompt: prompt ?? '',
    sideEffect,
    review: (output) =>
      guard(step, scope, variables, withToolCalls(withExpectation(step, variables, output), step, record)),
  });

  let sending = render(step.side_effect && !step.reads_if_marked);
  const isOptional = step.tool?.optional === true && !step.side_effect;
  let answer = step.reads_if_marked || isOptional ? await tryToRead(step, attempts, task(sending, null)) : null;
  if (!answer && isOptional) return SKIPPED;
  if (!answer && step.side_effect) {
    if (step.reads_if_marked) [sending, record.side_effect] = [render(true), true];
    const barred = whyNotSent(step, scope, variables, sending, attempts);
    if (barred) return barred;
  }
  answer ??= await attempts.ask(
    task(sending, step.side_effect ? new SideEffect(step, scope, variables, sending) : null),
  );
  if (record.side_effect_outcome === 'done' && step.agent && !step.may_write) record.only_answered = true;
  // Before a verifier can lower the score for a reason of its own.
  const unmet = answer.is === 'output' ? whyUnmet(step, scope, answer.output) : undefined;
  if (answer.is === 'output' && step.verifier) {
    answer = await verify(step.verifier, attempts, record, variables, sending.prompt ?? '', answer, masker);
  }
  if (attempts.wasSurerOnRestating) noteSurer(path, scope);
  if (answer.is === 'unknown') return unknownOutcome(record, answer.problem);
  if (answer.is !== 'output') return blockedBy(answer, path);

  const output = withToolCalls(answer.output, step, record);
  record.output = scope.outputs.latest = output;
  if (answer.uncheckedReason) scope.run.uncheckedOutputs.add(output);
  const stops = output.proceed === false && !step.ignore_proceed;
  // A confidence that may be made up must not end the run in silence.
  const doubt = stops && attempts.wasSurerOnRestating ? `it said proceed: false, but ${SURER}` : undefined;
  const uncheckedReason = answer.uncheckedReason ?? doubt;
  const verdict = stops ? endsItem(path, 'it found that nothing more needs doing (proceed: false)') : COMPLETED;
  return throughGate(step, scope, record, { ...verdict, score: scoreOf(output), output, uncheckedReason }, unmet);
}

function whyNotSent(
  step: Step,
  scope: Scope,
  variables: Variables,
  sending: RenderedStep,
  attempts: Attempts,
): Verdict | null {
  const { run } = scope;
  const { step: path } = sending;
  const cause = whyApprovalIsMissing(step, scope, variables, attempts);
  if (run.input.mode === 'shadow') {
    const deed = cause ? `escalated, since ${cause}` : `sent ${describeRequest(sending)}`;
    return endsRun(path, 'stop', `shadow mode: it would have ${deed}`);
  }
  if (!cause) return null;
  const reason = `${cause}, so "${path}" was not sent`;
  const denial = { ...factsOf(step, scope, sending, null), outcome: 'denied', reason } as const;
  if (run.timeline.isLive) run.host.journal.noteDenial?.(denial);
  return endsRun(path, 'escalate', reason);
}

function whyApprovalIsMissing(step: Step, scope: Scope, variables: Variables, attempts: Attempts): string | null {
  const latest = scope.consents.at(-1);
  if (latest) return isMissedApproval(latest) ? `"${latest.failed}" failed before it asked for approval` : null;
  const doubt = doubtAbout(step, scope, variables);
  // A version that had no such doubt may have sent it already, and a resumed run must say so.
  return doubt && !attempts.isNextJournaled() ? `${doubt}, and nobody has approved` : null;
}

/** Templates can read them by name. They are not listed, so an output that is printed whole stays as short as it was. */
function withToolCalls(output: Output, { agent }: Step, { tool_calls }: StepResult): Output {
  if (!(agent ?? tool_calls) || Object.hasOwn(output, 'tool_calls')) return output;
  return Object.defineProperty(extended(output, {}), 'tool_calls', { value: tool_calls ?? [] });
}

function scoreOf({ confidence }: Output): number | null {
  return typeof confidence === 'number' ? confidence : null;
}

function withExpectation(
  { expect, tool }: Target & { expect?: Expression | null },
  variables: Variables,
  response: Output,
): Output {
  if (!expect) return response;
  // With no data, a condition such as `not (response.max > 1)` would pass.
  if (isInconclusive(tool, response)) return { ...response, confidence: 0 };
  return { ...response, confidence: rendering('expect', false, () => expect.test({ ...variables, response })) ? 1 : 0 };
}

function whyUnmet({ expect, tool }: Step, scope: Scope, output: Output): string | undefined {
  if (!expect || output.confidence !== 0) return undefined;
  if (isInconclusive(tool, output)) return 'its answer was inconclusive';
  return `its expect was not met: ${errorText(expect.source, scope.run.host.masker)}`;
}

function isInconclusive(tool: Target['tool'], response: Output): boolean {
  return Boolean(tool?.isBuiltIn && response.inconclusive);
}

function guard(step: Step, scope: Scope, variables: Variables, output: Output): ReturnType<StepQuestion['review']> {
  const { expect, feedback } = step.guardrail;
  if (!expect) return { output };
  const { masker } = scope.run.host;
  const withOutput = { ...variables, output };
  let cause = '';
  try {
    if (expect.test(withOutput)) {
      noteGuardrail(step, output, scope, variables);
      return { output };
    }
  } catch (error) {
    if (error instanceof MaskedError) throw new FatalError(`guardrail.expect: ${error.message}`, { cause: error });
    cause = ` (${messageOf(error)})`;
  }
  const requirement = errorText(`${expect.source}${cause}`, masker);
  return {
    problem: `the guardrail was not met: ${requirement}`,
    feedback: () =>
      feedback
        ? masker.text(rendering('guardrail.feedback', false, () => feedback.render(withOutput)))
        : `It must meet this condition, in which "output" is your answer: ${requirement}`,
  };
}

/** Asks the verifier, where one is due. The lower of the two scores counts. */
async function verify(
  verifier: NonNullable<Step['verifier']>,
  attempts: Attempts,
  record: StepResult,
  variables: Variables,
  task: string,
  answer: Extract<StepAnswer, { is: 'output' }>,
  masker: Masker,
): Promise<StepAnswer> {
  const { output } = answer;
  const own = scoreOf(output);
  const { confidence_below: below } = verifier;
  if (own !== null && below !== null && !isBelow(own, below)) return answer;
  const { toolCalls } = attempts;
  // It stays if the verifier gives no opinion, so that people still see what the agent said.
  record.unverified_output = maskOutput(output, (each) => masker.value(each));
  const opinion = await attempts.ask({
    purpose: 'verify',
    executor: verifier.executor,
    draft: rendering('verifier.executor_config', false, () => verifier.config.render(variables)),
    prompt: verifierPrompt(task, output, toolCalls),
    shorterPrompt:
      toolCalls.length > 0 ? (share) => verifierPrompt(task, output, shareOf(toolCalls, share, masker)) : undefined,
    sideEffect: null,
    review(given) {
      const scored = withExpectation(verifier, { ...variables, output }, given);
      return scoreOf(scored) === null ? { problem: 'it gave no confidence' } : { output: scored };
    },
  });
  if (opinion.is !== 'output') return opinion;
  delete record.unverified_output;
  const { summary } = opinion.output;
  const confidence = scoreOf(opinion.output) ?? 0;
  record.verifier = { confidence, summary: typeof summary === 'string' ? summary : '' };
  if (own !== null) record.unverified_confidence = own;
  const uncheckedReason =
    answer.uncheckedReason ?? (opinion.uncheckedReason && `in its verifier, ${opinion.uncheckedReason}`);
  return { is: 'output', output: { ...output, confidence: Math.min(own ?? 1, confidence) }, uncheckedReason };
}

function unknownOutcome(record: StepResult, problem: string): Verdict {
  record.side_effect_outcome = 'unknown';
  record.error = problem;
  const reason = `the outcome of "${record.step}" is unknown (${problem}). It was not sent again: check by hand`;
  return endsRun(record.step, 'escalate', reason);
}
