// A step's attempts: retries after errors, restating after an invalid answer, and asking again for a guardrail.
import type { Labels } from '../../alerts/alert.js';
import { backOff } from '../../base/clock.js';
import { keyOf } from '../../base/hash.js';
import { type Draft, fillDraft } from '../../pipeline/request/draft.js';
import type { Step } from '../../pipeline/types.js';
import type { Variables } from '../../pipeline/template/types.js';
import { addUsage } from '../budget.js';
import { costOfWork } from '../cost/call-cost.js';
import { addCost } from '../cost/cost.js';
import { FatalError } from '../errors.js';
import type { Call, ToolCall } from '../executor.js';
import { delay } from '../replay/delay.js';
import type { Blocker } from '../replay/pending-operation.js';
import type { Output, StepResult } from '../result.js';
import { approvalsGiven, journalKey, type Scope } from '../scope.js';
import { noteCredentials } from '../shown.js';
import { subjectOf } from '../subject.js';
import type { AttemptRequest } from './call.js';
import { markUnchecked } from '../answers/failed-tools.js';
import { checkedFields, feedbackPrompt, restatePrompt, withHint, withResumedNote } from '../answers/prompts.js';
import type { Attempt } from '../answers/reply.js';
import { statedConfidence } from '../answers/stated-confidence.js';
import { send } from './send.js';
import { intentKey, mayHaveArrived, type SideEffect } from '../side-effects/side-effect.js';

const LONGEST_BACKOFF_MS = 60_000;
const SHORTEST_NOTED_WAIT_MS = 1000;

/** What is asked of the step's executor, or of its verifier. */
export interface StepQuestion {
  purpose: 'task' | 'verify';
  executor: string;
  draft: Draft;
  prompt: string;
  shorterPrompt?: Call['shorterPrompt'];
  sideEffect: SideEffect | null;
  /** The output as it counts, or why it is not accepted. */
  review(output: Output): { output: Output } | { problem: string; feedback?: () => string };
}

/** `uncheckedReason` is set if every tool call of the agent failed, or its quotes do not hold. */
export type StepAnswer =
  { is: 'output'; output: Output; uncheckedReason?: string | null } | { is: 'unknown'; problem: string } | Blocker;

/** Why an attempt did not count. */
interface RejectedAttempt {
  problem: string;
  /** What to ask at once, while the guardrail's retries last. */
  correction?: () => PromptToSend;
}

type PromptToSend = Pick<AttemptRequest, 'purpose' | 'prompt' | 'shorterPrompt' | 'statedConfidence'>;

/** The step and its verifier share one allowance of each kind of retry. */
export class Attempts {
  /** The tool calls behind the latest answer to the task. */
  toolCalls: ToolCall[] = [];
  /** An answer that counted was surer when it was restated. */
  wasSurerOnRestating = false;
  private subject: Labels[] | undefined;
  private wasUnfounded = false;
  private calls = 0;
  private retries = 0;
  private corrections = 0;

  constructor(
    private readonly step: Step,
    private readonly scope: Scope,
    private readonly record: StepResult,
    private readonly context: Variables,
  ) {}

  /** Throws once the retries are spent. */
  async ask(question: StepQuestion): Promise<StepAnswer> {
    const { step, record } = this;
    let asking: PromptToSend = question;
    let uncheckedReason: string | null = null;
    for (let number = 1; ; number++) {
      const attempt = await this.attempt(question, asking, number);
      if (attempt.is === 'halted' || attempt.is === 'refused') return attempt;
      if (attempt.is === 'error' && attempt.escalates) {
        return { is: 'refused', action: 'escalate', reason: attempt.error };
      }
      // An attempt without tool calls, such as a restating, learned nothing new, so the earlier reason stands.
      if (attempt.toolCalls) uncheckedReason = attempt.noLook ?? null;
      const result = judge(question, asking, attempt);
      if ('output' in result) {
        if (uncheckedReason && question.sideEffect) return { is: 'unknown', problem: uncheckedReason };
        const { quotes, unfounded } = attempt;
        // An action is never sent twice, and asking again mends no failed tool.
        if (unfounded && !uncheckedReason && !question.sideEffect && this.corrections++ < step.guardrail.max_retries) {
          this.wasUnfounded = true;
          (record.retries ??= []).push(unfounded.problem);
          asking = { purpose: 'task', prompt: feedbackPrompt(question.prompt, unfounded.feedback) };
          continue;
        }
        if (quotes) record.quotes = quotes;
        uncheckedReason ??= unfounded?.problem ?? null;
        this.wasSurerOnRestating ||= attempt.madeUp === true;
        if (!uncheckedReason) return { is: 'output', output: result.output };
        return { is: 'output', output: markUnchecked(result.output, uncheckedReason), uncheckedReason };
      }
      if (question.sideEffect && mayHaveArrived(attempt)) return { is: 'unknown', problem: result.problem };

      const problem = question.purpose === 'verify' ? `verifier: ${result.problem}` : result.problem;
      const failure = attempt.is === 'error' ? attempt : null;
      const isCorrected = result.correction && this.corrections++ < step.guardrail.max_retries;
      if (!isCorrected && (failure?.isRetryable === false || this.retries++ >= step.max_retries)) {
        throw new (failure?.isFatal ? FatalError : Error)(problem);
      }
      (record.retries ??= []).push(problem);
      // After an error the same thing is asked again, be it the task or a restating.
      if (result.correction) asking = isCorrected || attempt.is === 'output' ? result.correction() : question;
      if (!isCorrected) await this.backOff(failure?.retryAfterMs ?? 0, question.sideEffect);
    }
  }

  /** An earlier pass has made or begun the next call. */
  isNextJournaled(): boolean {
    const key = this.callKey(this.calls + 1);
    return [key, intentKey(key)].some((each) => this.scope.run.timeline.has(each));
  }

  private callKey(number: number): string {
    return journalKey(this.scope, `call-${number}`, this.record.step);
  }

  private async attempt(question: StepQuestion, asking: PromptToSend, number: number): Promise<Attempt> {
    const { purpose, prompt, shorterPrompt } = asking;
    const { step, scope, record } = this;
    const { run } = scope;
    const { sideEffect } = question;
    const isOwn = question.purpose === 'task';
    const key = this.callKey(++this.calls);
    const request: AttemptRequest = {
      key,
      executor: question.executor,
      draft: question.draft,
      step: record.step,
      prompt,
      shorterPrompt,
      context: this.context,
      alerts: () => (this.subject ??= subjectOf(step, scope.iterations, run.input)),
      purpose,
      statedConfidence: asking.statedConfidence,
      attempt: number,
      sideEffect: sideEffect !== null,
      mayWrite: sideEffect !== null && step.may_write,
      isApproved: approvalsGiven(scope).length > 0,
      onlyReads: step.only_reads,
      safeguards: step.safeguards,
      branchTimeouts: scope.branch.stopwatches,
      isCheck: Boolean((isOwn ? step : step.verifier)?.expect),
      undone: sideEffect?.undone?.output,
      isVerified: isOwn && step.verifier !== null,
      timeoutMs: (step.timeout_seconds ?? run.host.stepTimeoutSeconds) * 1000,
    };
    if (request.isVerified) request.verifierSetup = () => this.verifierSetup();
    if (isOwn && step.agent) {
      request.grounding = {
        task: question.prompt,
        history: scope.run.input.history,
        wasUnfounded: this.wasUnfounded,
        records: () => [record, ...scope.outputs.records()],
        ...step.agent,
      };
    }
    if (purpose === 'task' && step.guardrail.expect)
      request.checkedFields = checkedFields(prompt, step.guardrail.expect);
    if (isOwn) record.attempts = number;
    if (sideEffect?.wasBegun(key)) run.begun.set(key, sideEffect.identity);

    const askedAt = run.timeline.now;
    const attempt = await run.journaled(scope.branch, key, (operation) => {
      const sending = send(operation, request, sideEffect);
      return sideEffect ? sending.then((result) => sideEffect.finish(operation, key, result)) : sending;
    });

    if (attempt) noteCredentials(run.seen, attempt, question.executor, sideEffect !== null);
    this.noteWait(run.timeline.now - askedAt, attempt);
    sideEffect?.noteResult(attempt);
    if (sideEffect && attempt && mayHaveArrived(attempt)) run.sent.add(sideEffect);
    else if (sideEffect) run.begun.delete(key);
    // A call that lost its slot to more urgent work is made again, and only its tokens count.
    const isTakenBack = attempt?.is === 'halted' && attempt.isTakenBack;
    if (isTakenBack) this.noteWork(attempt, false);
    if (!attempt || isTakenBack) return this.attempt(question, asking, number);
    if (isOwn && attempt.is !== 'error' && !mayHaveArrived(attempt)) record.attempts--;
    else if (sideEffect) record.side_effect_outcome = mayHaveArrived(attempt) ? 'done' : 'failed';
    if (purpose === 'task') {
      this.toolCalls = [];
      const sent = attempt.hinted ? withHint(prompt, run.input.hint) : prompt;
      if (sent) record.prompt = attempt.resumed ? withResumedNote(sent) : sent;
    }
    this.noteWork(attempt, isOwn);
    return attempt;
  }

  /** It is read with the step's own call, so that answers which skip the verifier share a track record with the rest. */
  private verifierSetup(): string | undefined {
    const { verifier } = this.step;
    const { host } = this.scope.run;
    if (!verifier) return undefined;
    try {
      const config = fillDraft(verifier.config.render(this.context), host.env, host.masker);
      return host.setupOf?.(verifier.executor, config) ?? host.executors.get(verifier.executor)?.setupOf?.(config);
    } catch {
      // The verifier's own call reports a config that cannot be made.
      return undefined;
    }
  }

  /** What the call itself did not take was spent in a pause, a line or a restart. */
  private noteWait(elapsedMs: number, attempt: Attempt | null): void {
    const wasCalled = attempt && mayHaveArrived(attempt);
    // Journals from before `tookMs` cannot tell.
    const waited = Math.round(elapsedMs - (attempt?.tookMs ?? (wasCalled ? elapsedMs : 0)));
    if (waited >= SHORTEST_NOTED_WAIT_MS) this.record.waited_ms = (this.record.waited_ms ?? 0) + waited;
  }

  private noteWork(attempt: Attempt, isOwn: boolean): void {
    const { record } = this;
    const { run } = this.scope;
    run.budget.record(record.step, attempt, run.timeline.isLive);
    if (run.budget.exceededBy !== null) run.root.markEnding('run');
    if (attempt.usage) record.usage = addUsage(record.usage, attempt.usage);
    const cost = costOfWork(attempt);
    if (cost) record.cost = addCost(record.cost, cost);
    if (attempt.cutShort) {
      const notes = attempt.cutShort.map((note) => (isOwn ? note : `verifier: ${note}`));
      record.cut_short = [...new Set([...(record.cut_short ?? []), ...notes])];
    }
    if (!isOwn) return;
    if (attempt.model) record.model = attempt.model;
    const { setup, verifierSetup } = attempt;
    if (verifierSetup) record.setup = keyOf([setup ?? null, verifierSetup]).slice(0, 8);
    else if (setup) record.setup = setup;
    if (attempt.toolCalls) {
      this.toolCalls = this.toolCalls.concat(attempt.toolCalls);
      record.tool_calls = (record.tool_calls ?? []).concat(attempt.toolCalls);
    }
  }

  private backOff(retryAfterMs: number, sideEffect: SideEffect | null): Promise<void> {
    const { step, scope, record, retries } = this;
    const ms = Math.max(backOff(retries, LONGEST_BACKOFF_MS, step.retry_delay_seconds * 1000), retryAfterMs);
    return delay(scope, journalKey(scope, `backoff-${retries}`, record.step), ms, sideEffect?.skippedAction);
  }
}

function judge(
  question: StepQuestion,
  asked: PromptToSend,
  attempt: Exclude<Attempt, Blocker>,
): { output: Output } | RejectedAttempt {
  if (attempt.is === 'error') return { problem: attempt.error };
  if (attempt.is === 'invalid') {
    const purpose = question.purpose === 'task' ? 'restate' : 'verify';
    return {
      problem: `the answer is invalid: ${attempt.problem}`,
      correction: () => ({
        purpose,
        prompt: restatePrompt(attempt.text, attempt.problem),
        // A restating that is itself invalid may have made one up already.
        statedConfidence: asked.statedConfidence ?? statedConfidence(attempt.text),
      }),
    };
  }
  const review = question.review(attempt.output);
  if ('output' in review) return review;
  const { problem, feedback } = review;
  return {
    problem,
    correction: feedback && (() => ({ purpose: 'task', prompt: feedbackPrompt(question.prompt, feedback()) })),
  };
}
