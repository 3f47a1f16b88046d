// The call itself. The engine keeps its timeout, so an executor that ignores its signal cannot hold up the run.
import type { Draft } from '../../pipeline/config-template.js';
import type { Call, Executor } from '../executor.js';
import type { Errand } from '../replay/errand.js';
import { Stopwatch } from '../replay/stopwatch.js';
import { CONTRACT, paragraphs, withResumedNote } from './prompts.js';
import { type Attempt, fromError, fromReply } from './reply.js';

type Passed = 'step' | 'prompt' | 'context' | 'purpose' | 'attempt' | 'sideEffect' | 'mayWrite' | 'timeoutMs';

export interface Request extends Pick<Call, Passed> {
  /** In the journal. */
  key: string;
  executor: string;
  draft: Draft;
}

export async function callInTime(
  errand: Errand,
  executor: Executor,
  request: Request,
  config: Call['config'],
): Promise<Attempt> {
  const { run, controller } = errand;
  const { masker } = run.host;
  const resumed = errand.isResumed && !request.sideEffect;
  // Masked again, since the config may just have named a new secret.
  const prompt = masker.text(resumed ? withResumedNote(request.prompt) : request.prompt);
  const timing = new Timing(errand, request.timeoutMs);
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
    resumed,
    timeoutMs: request.timeoutMs,
    rank: run.rank,
    traceparent: run.host.observer?.traceparent?.(request.step),
    waiting: (wait) => timing.pauseFor(wait),
  };

  let attempt: Attempt;
  try {
    const first = await errand.race(executor.call(call), () => interruption(errand, request, timing));
    if (first instanceof Interruption) {
      controller.abort(first);
      attempt = first.isError ? fromError(first, masker) : { is: 'halted', wasSent: true };
    } else attempt = fromReply(first, executor.isAgent, masker);
  } catch (error) {
    attempt = fromError(error, masker);
  }
  timing.end();
  run.budget.reserve(attempt);
  if (resumed) attempt.resumed = true;
  return attempt;
}

/** The reason that a call's signal aborts with. */
class Interruption extends Error {
  override readonly name = 'AbortError';

  constructor(
    message: string,
    readonly isError: boolean,
  ) {
    super(message);
  }
}

function interruption(errand: Errand, request: Request, timing: Timing): Interruption | undefined {
  if (timing.isUp) return new Interruption(`timed out after ${request.timeoutMs / 1000} s`, true);
  if (errand.run.timeline.isClosed) return new Interruption('the run was interrupted', false);
  if (!request.sideEffect) return errand.isCut ? new Interruption('the call was cancelled', false) : undefined;
  // A side effect in flight is left to finish, for as long as it has time.
  return errand.branch.isTimedOut ? new Interruption('its branch timed out', true) : undefined;
}

/** Runs the attempt's stopwatch and those of the branches around it, except while the executor is waiting. */
class Timing {
  isUp = false;
  private readonly stopwatches: Stopwatch[];
  private pauses = 0;

  constructor(
    private readonly errand: Errand,
    timeoutMs: number,
  ) {
    const own = new Stopwatch(errand.run.timers, timeoutMs, () => {
      this.isUp = true;
      errand.nudge();
    });
    this.stopwatches = [own, ...errand.branch.stopwatches];
    this.turnAll('start');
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
    const now = this.errand.run.timers.now();
    for (const stopwatch of this.stopwatches) stopwatch[action](now);
  }
}
