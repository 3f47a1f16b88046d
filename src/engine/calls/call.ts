// The call itself. The engine keeps its timeout, so an executor that ignores its signal cannot hold up the run.
import type { Draft } from '../../pipeline/request/config-template.js';
import { errorText } from '../errors.js';
import { AnswerLost, type Call, CallError, type Executor, WorkerStopped, type Work } from '../executor.js';
import type { PendingOperation, Blocker } from '../replay/pending-operation.js';
import { Stopwatch } from '../replay/stopwatch.js';
import { notRepeated } from './once.js';
import { CONTRACT, paragraphs, withResumedNote } from '../answers/prompts.js';
import { type Attempt, fromError, fromReply } from '../answers/reply.js';
import { addWork, withinRoom } from '../answers/size-limits.js';
import type { WatchedCall } from './slot.js';

type Passed = 'step' | 'prompt' | 'context' | 'purpose' | 'attempt' | 'sideEffect' | 'mayWrite' | 'timeoutMs';

export interface Request extends Pick<Call, Passed> {
  /** In the journal. */
  key: string;
  executor: string;
  draft: Draft;
  /** The step says `side_effect: false`. */
  onlyReads: boolean;
  /** An approval before the step was given. */
  isApproved: boolean;
  /** A verifier will judge its tool calls. */
  isVerified: boolean;
}

/** An outside agent could change something, though nobody said that it would. */
export function mayAct({ outside }: Executor, request: Request, config: Call['config']): boolean {
  return outside !== undefined && !request.sideEffect && !request.onlyReads && !outside.onlyReads(config);
}

/** `recheck` gives what has come to forbid a side effect since its intent was claimed. */
export async function callInTime(
  operation: PendingOperation,
  executor: Executor,
  request: Request,
  config: Call['config'],
  resumed: boolean,
  recheck?: () => Promise<Blocker | null>,
): Promise<Attempt> {
  const { run, controller } = operation;
  const { masker } = run.host;
  // Masked again, since the config may just have named a new secret.
  const prompt = masker.text(resumed ? withResumedNote(request.prompt) : request.prompt);
  const timing = new Timing(operation, request.timeoutMs);
  let workSoFar = noWork;
  let forbidden: Interruption | undefined;
  const call: Call = {
    prompt: executor.isAgent ? paragraphs(prompt, CONTRACT) : prompt,
    config,
    context: request.context,
    attempt: request.attempt,
    signal: controller.signal,
    runId: run.input.id,
    step: request.step,
    key: `${run.input.id}:${request.key}`,
    purpose: request.purpose,
    sideEffect: request.sideEffect,
    mayWrite: request.mayWrite,
    mayAct: mayAct(executor, request, config),
    resumed,
    timeoutMs: request.timeoutMs,
    rank: run.rank,
    traceparent: run.host.observer?.traceparent?.(request.step),
    waiting: (wait) => timing.pauseFor(wait),
    trackWork: (soFar) => (workSoFar = soFar),
  };
  if (recheck) {
    call.mayStillAct = async () => {
      const blocker = await recheck();
      if (!blocker) return true;
      forbidden = new Interruption(new AbortError('it may no longer be sent'), blocker);
      operation.wake();
      return false;
    };
  }

  const watched: WatchedCall = {
    ending: null,
    toolCallCount: () => workSoFar().toolCalls?.length ?? 0,
    isRateLimited: () => timing.isPaused,
    takeBack: null,
  };
  if (!call.sideEffect && !call.mayAct) {
    watched.takeBack = () => {
      forbidden = new Interruption(new AbortError('more urgent work needs its slot'), TAKEN_BACK);
      operation.wake();
    };
  }
  if (operation.slot) operation.slot.call = watched;

  let attempt: Attempt;
  let work: Work;
  try {
    const first = await operation.race(
      executor.call(call),
      () => forbidden ?? interruption(operation, request, timing),
    );
    if (first instanceof Interruption) {
      watched.ending = timing.isUp ? 'timed_out' : 'given_up';
      controller.abort(first.reason);
      attempt = first.blocker ?? fromError(first.reason, masker);
      work = workSoFar();
    } else {
      attempt = fromReply(first, executor.isAgent, masker, run.input.alerts);
      if (executor.isAgent) attempt = withinRoom(attempt, run.budget);
      work = first;
    }
  } catch (error) {
    const isLost = resumed && call.mayAct && error instanceof AnswerLost;
    attempt = isLost ? notRepeated(request, errorText(error, masker)) : fromError(error, masker);
    work = error instanceof CallError ? error.failure : {};
  }
  watched.ending ??= 'answered';
  timing.end();
  addWork(attempt, work, run.budget, request.isVerified, masker);
  run.budget.reserve(attempt);
  if (resumed && !call.mayAct) attempt.resumed = true;
  return attempt;
}

const TAKEN_BACK: Blocker = { is: 'halted', wasSent: true, isTakenBack: true };

const noWork = (): Work => ({});

class AbortError extends Error {
  override readonly name = 'AbortError';
}

/** Why the engine gives a call up. */
class Interruption {
  constructor(
    /** What the call's signal aborts with. */
    readonly reason: Error,
    /** What the attempt comes to. With none, the reason is its error. */
    readonly blocker?: Blocker,
  ) {}
}

function interruption(operation: PendingOperation, request: Request, timing: Timing): Interruption | undefined {
  if (timing.isUp) return new Interruption(new AbortError(`timed out after ${request.timeoutMs / 1000} s`));
  if (operation.run.timeline.isClosed) return halting(new WorkerStopped());
  if (!request.sideEffect) return operation.isCancelled ? halting(new AbortError('the call was cancelled')) : undefined;
  // A side effect in flight is left to finish, for as long as it has time.
  return operation.branch.isTimedOut ? new Interruption(new AbortError('its branch timed out')) : undefined;
}

function halting(reason: Error): Interruption {
  return new Interruption(reason, { is: 'halted', wasSent: true });
}

/** Runs the attempt's stopwatch and those of the branches around it, except while the executor is waiting. */
class Timing {
  isUp = false;
  private readonly stopwatches: Stopwatch[];
  private pauses = 0;

  constructor(
    private readonly operation: PendingOperation,
    timeoutMs: number,
  ) {
    const own = new Stopwatch(operation.run.timers, timeoutMs, () => {
      this.isUp = true;
      operation.wake();
    });
    this.stopwatches = [own, ...operation.branch.stopwatches];
    this.turnAll('start');
  }

  get isPaused(): boolean {
    return this.pauses > 0;
  }

  async pauseFor<T>(wait: Promise<T>): Promise<T> {
    if (this.pauses++ === 0) this.turnAll('stop');
    try {
      return await wait;
    } finally {
      if (--this.pauses === 0) this.turnAll('start');
    }
  }

  /** A pause that is never lifted. */
  end(): void {
    if (this.pauses++ === 0) this.turnAll('stop');
  }

  private turnAll(action: 'start' | 'stop'): void {
    const now = this.operation.run.timers.now();
    for (const stopwatch of this.stopwatches) stopwatch[action](now);
  }
}
