// The call itself. The engine keeps its timeout, so an executor that ignores its signal cannot hold up the run.
import type { Draft } from '../../pipeline/request/draft.js';
import type { Safeguards } from '../../pipeline/types.js';
import { priceAttempt } from '../cost/call-cost.js';
import { priceOf } from '../cost/prices.js';
import { errorText } from '../errors.js';
import { AnswerLost, type Call, CallError, type Executor, TimedOut, WorkerStopped, type Work } from '../executor.js';
import type { PendingOperation, Blocker } from '../replay/pending-operation.js';
import { Stopwatch } from '../replay/stopwatch.js';
import { notRepeated } from './at-most-once.js';
import { type Grounding, holdToEvidence, quotesNote } from './grounding.js';
import { contractFor, paragraphs, withHint, withResumedNote } from '../answers/prompts.js';
import { type Attempt, fromError, fromReply } from '../answers/reply.js';
import { addWork, withinSizeLimits } from '../answers/size-limits.js';
import type { WatchedCall } from './slot.js';

type CallFields =
  'step' | 'prompt' | 'context' | 'alerts' | 'purpose' | 'attempt' | 'sideEffect' | 'mayWrite' | 'timeoutMs';

export interface AttemptRequest extends Pick<Call, CallFields | 'shorterPrompt' | 'isCheck' | 'undone'> {
  /** In the journal. */
  key: string;
  executor: string;
  draft: Draft;
  /** The step says `side_effect: false`. */
  onlyReads: boolean;
  safeguards: Safeguards;
  branchTimeouts: readonly Pick<Stopwatch, 'left'>[];
  /** An approval before the step was given. */
  isApproved: boolean;
  /** A verifier will judge its tool calls. */
  isVerified: boolean;
  verifierSetup?: () => string | undefined;
  /** The fields of an agent's answer that its guardrail reads. */
  checkedFields?: string[];
  grounding?: Grounding;
  /** Set if it asks to restate an invalid answer: the confidence that this gave. */
  statedConfidence?: number | undefined;
}

/** The call is not declared a side effect, but goes to an outside agent that could change something. */
export function mayAct({ outside }: Executor, request: AttemptRequest, config: Call['config']): boolean {
  return outside !== undefined && !request.sideEffect && !request.onlyReads && !outside.onlyReads(config);
}

/** Only an agent that is known to only read. A verifier must judge without it. */
function takesHint({ isAgent, outside }: Executor, request: AttemptRequest, config: Call['config']): boolean {
  if (!isAgent || request.sideEffect || request.purpose !== 'task') return false;
  // A named session would carry it on to a step in which the same agent acts.
  return !outside || outside.onlyReads(config) || (request.onlyReads && !config.session_key);
}

/** Calls within the timeout. `recheck` says whether a side effect has been denied since its intent was claimed. */
export async function callInTime(
  operation: PendingOperation,
  executor: Executor,
  request: AttemptRequest,
  config: Call['config'],
  resumed: boolean,
  recheck?: (chosen?: unknown) => Promise<Blocker | null>,
): Promise<Attempt> {
  const { run, controller } = operation;
  const { masker, prices } = run.host;
  const { grounding, purpose } = request;
  const aboutQuotes = quotesNote(grounding, executor, { config, purpose });
  const hint = run.input.hint && takesHint(executor, request, config) ? run.input.hint : undefined;
  const finish = (task: string): string => {
    const text = withHint(task, hint);
    // Masked again, since the config may just have named a new secret.
    const prompt = masker.text(resumed ? withResumedNote(text) : text);
    return executor.isAgent ? paragraphs(prompt, contractFor(purpose, request.checkedFields), aboutQuotes) : prompt;
  };
  const timer = new CallTimer(operation, request.timeoutMs);
  let workSoFar = noWork;
  let stoppedBy: Interruption | undefined;
  const call: Call = {
    prompt: finish(request.prompt),
    config,
    context: request.context,
    alerts: request.alerts,
    attempt: request.attempt,
    signal: controller.signal,
    runId: run.input.id,
    step: request.step,
    key: `${run.input.id}:${request.key}`,
    purpose,
    isRestating: request.statedConfidence !== undefined,
    isCheck: request.isCheck,
    undone: request.undone,
    sideEffect: request.sideEffect,
    mayWrite: request.mayWrite,
    onlyReads: request.onlyReads,
    mayAct: mayAct(executor, request, config),
    resumed,
    timeoutMs: request.timeoutMs,
    rank: run.rank,
    traceparent: run.host.observer?.traceparent?.(request.step),
    waiting: (wait) => timer.pauseFor(wait),
    trackWork: (soFar) => (workSoFar = soFar),
  };
  const { shorterPrompt } = request;
  if (shorterPrompt) call.shorterPrompt = (share) => finish(shorterPrompt(share));
  const costSoFar = (): number => {
    const { model, usage } = workSoFar();
    return priceOf(prices ?? {}, model, usage) ?? 0;
  };
  if (run.pipeline.max_cost !== null) {
    run.budget.inFlight.add(costSoFar);
    call.isOverBudget = () => run.budget.isPassedInFlight;
  }
  if (recheck) {
    call.mayStillAct = async (chosen) => {
      const blocker = await recheck(chosen);
      if (!blocker) return true;
      stoppedBy = new Interruption(new AbortError('it may no longer be sent'), blocker);
      operation.wake();
      return false;
    };
  }

  const watched: WatchedCall = {
    ending: null,
    toolCallCount: () => workSoFar().toolCalls?.length ?? 0,
    isRateLimited: () => timer.isPaused,
    takeBack: null,
  };
  if (!call.sideEffect && !call.mayAct) {
    watched.takeBack = () => {
      stoppedBy = new Interruption(new AbortError('more urgent work needs its slot'), TAKEN_BACK);
      operation.wake();
    };
  }
  if (operation.slot) operation.slot.call = watched;

  let attempt: Attempt;
  let work: Work;
  try {
    const first = await operation.race(executor.call(call), () => stoppedBy ?? whyAbort(operation, request, timer));
    if (first instanceof Interruption) {
      watched.ending = timer.hasExpired ? 'timed_out' : 'given_up';
      controller.abort(first.reason);
      attempt = first.blocker ? { ...first.blocker } : { ...fromError(first.reason, masker), wasGivenUp: true };
      work = workSoFar();
    } else if (first.recorded) {
      [attempt, work] = [first.recorded, { cost: first.recorded.cost }];
    } else {
      attempt = fromReply(first, executor.isAgent, masker, run.input.alerts);
      // Journaled, so that a run which an earlier version let through replays the same.
      if (attempt.is === 'output' && Number(attempt.output.confidence) > (request.statedConfidence ?? Infinity))
        attempt.madeUp = true;
      if (grounding) holdToEvidence(attempt, grounding, { executor, config, reply: first }, masker);
      if (executor.isAgent) attempt = withinSizeLimits(attempt, run.budget);
      work = first;
    }
  } catch (error) {
    const isLost = resumed && call.mayAct && error instanceof AnswerLost;
    attempt = isLost ? notRepeated(request, errorText(error, masker)) : fromError(error, masker);
    work = error instanceof CallError ? error.failure : workSoFar();
  }
  watched.ending ??= 'answered';
  timer.pause();
  addWork(attempt, work, run.budget, { isVerified: request.isVerified, isAgent: executor.isAgent }, masker);
  const cost = priceAttempt(attempt, work, executor, prices);
  if (cost !== undefined) attempt.cost = cost;
  attempt.tookMs = timer.usedMs;
  if (executor.setupOf) attempt.setup = executor.setupOf(config);
  const verifierSetup = request.verifierSetup?.();
  if (verifierSetup) attempt.verifierSetup = verifierSetup;
  run.budget.inFlight.delete(costSoFar);
  run.budget.reserve(attempt);
  if (resumed && !call.mayAct) attempt.resumed = true;
  if (hint) attempt.hinted = true;
  return attempt;
}

const ABORTED: Blocker = { is: 'halted', wasSent: true };
const TAKEN_BACK: Blocker = { ...ABORTED, isTakenBack: true };

const noWork = (): Work => ({});

class AbortError extends Error {
  override readonly name = 'AbortError';
}

/** Why the engine gives a call up. */
class Interruption {
  constructor(
    /** What the call's signal aborts with. */
    readonly reason: Error,
    /** The attempt's result. Without one, `reason` becomes the attempt's error. */
    readonly blocker?: Blocker,
  ) {}
}

function whyAbort(operation: PendingOperation, request: AttemptRequest, timer: CallTimer): Interruption | undefined {
  if (timer.hasExpired) return new Interruption(new TimedOut(`timed out after ${request.timeoutMs / 1000} s`));
  if (operation.run.timeline.isClosed) return new Interruption(new WorkerStopped(), ABORTED);
  if (!request.sideEffect) {
    const Reason = operation.branch.isTimedOut ? TimedOut : AbortError;
    return operation.isCancelled ? new Interruption(new Reason('the call was cancelled'), ABORTED) : undefined;
  }
  // A side effect in flight is left to finish, for as long as it has time.
  return operation.branch.isTimedOut ? new Interruption(new AbortError('its branch timed out')) : undefined;
}

/** Runs the attempt's stopwatch and those of the branches around it, except while the executor is waiting. */
class CallTimer {
  hasExpired = false;
  private readonly stopwatches: Stopwatch[];
  private pauses = 0;

  constructor(
    private readonly operation: PendingOperation,
    timeoutMs: number,
  ) {
    const own = new Stopwatch(operation.run.timers, timeoutMs, () => {
      this.hasExpired = true;
      operation.wake();
    });
    this.stopwatches = [own, ...operation.branch.stopwatches];
    this.setAll('start');
  }

  get usedMs(): number {
    return this.stopwatches[0]?.read() ?? 0;
  }

  get isPaused(): boolean {
    return this.pauses > 0;
  }

  async pauseFor<T>(wait: Promise<T>): Promise<T> {
    this.pause();
    try {
      return await wait;
    } finally {
      if (--this.pauses === 0) this.setAll('start');
    }
  }

  /** When the call ends it is paused for good, so a `pauseFor` that ends later restarts no stopwatch. */
  pause(): void {
    if (this.pauses++ === 0) this.setAll('stop');
  }

  private setAll(action: 'start' | 'stop'): void {
    const now = this.operation.run.timers.now();
    for (const stopwatch of this.stopwatches) stopwatch[action](now);
  }
}
