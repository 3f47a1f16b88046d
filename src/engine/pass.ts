import { systemClock } from '../base/clock.js';
import { Masker } from '../base/masker.js';
import type { Pipeline } from '../pipeline/types.js';
import { termsKey } from './approvals/terms.js';
import { isQueuedKey } from './calls/at-most-once.js';
import { runEntry } from './entries/entry.js';
import { runSequence } from './entries/sequence.js';
import type { Cancellation, Decision, Host, PassOutcome, Pass, RunInput } from './host.js';
import { MemoryJournal } from './memory-journal.js';
import { Outputs } from './outputs.js';
import { conclude, progressOf } from './report.js';
import type { Progress } from './result.js';
import { RunState } from './run-state.js';
import type { Scope } from './scope.js';
import { baseVariables } from './variables.js';
import type { Verdict } from './verdict.js';
import { readKey } from './recording.js';

/** Walks the pipeline from the top. Nothing is called before the caller's next `await`. */
export function startPass(pipeline: Pipeline, input: RunInput, host: Host): Pass {
  return new Walk(pipeline, input, host);
}

/**
 * How far an unfinished run has come, from its journal alone. Prompts and requests are rendered afresh, so give the
 * masker that the run has.
 */
export async function replayProgress(
  pipeline: Pipeline,
  input: RunInput,
  past: ReadonlyMap<string, unknown>,
  masker: Masker = new Masker(),
): Promise<Progress> {
  const host: Host = {
    clock: systemClock,
    journal: new MemoryJournal(past),
    executors: new Map(),
    approvals: { ask: () => Promise.resolve(null), withdraw: () => Promise.resolve() },
    env: {},
    masker,
    stepTimeoutSeconds: 0,
    parkAfterMs: 0,
  };
  const walk = new Walk(pipeline, input, host);
  walk.run.timeline.whenLive(() => walk.abandon(), 'first');
  await walk.outcome;
  const progress = walk.progress();
  // A side effect is under way only once its intent is stored. Until then it waits: for a slot, or for a pause to end.
  const sending = new Set([...walk.run.begun.keys()].filter((key) => !past.has(key)).map((key) => readKey(key).step));
  for (const step of progress.steps) {
    if (!step.side_effect || step.status !== 'running' || step.side_effect_outcome === 'done') continue;
    if (!sending.has(step.step)) progress.step_statuses[step.step] = step.status = 'waiting';
  }
  return progress;
}

/** One pass. "The walk" is its way through the entries, which is the same code live and in a replay. */
class Walk implements Pass {
  readonly outcome: Promise<PassOutcome>;
  readonly run: RunState;
  private readonly scope: Scope;
  private verdict: Verdict | null = null;
  private resolve!: (outcome: PassOutcome) => void;
  private reject!: (error: unknown) => void;

  constructor(pipeline: Pipeline, input: RunInput, host: Host) {
    this.outcome = new Promise((resolve, reject) => ([this.resolve, this.reject] = [resolve, reject]));
    this.run = new RunState(pipeline, input, host, {
      onIdle: () => this.endOrPark(),
      onError: (error) => this.fail(error),
    });
    const locals = baseVariables(pipeline, input);
    this.scope = {
      run: this.run,
      branch: this.run.root,
      outputs: new Outputs(locals.previous_output),
      consents: [],
      locals,
      path: '',
      iterations: [],
      rounds: [],
      parent: null,
      records: [],
      runEntry,
    };
    this.walk().catch((error: unknown) => this.fail(error));
    this.run.timeline.schedule();
  }

  progress(): Progress {
    const progress = progressOf(this.scope);
    return { ...progress, steps: progress.steps.map((record) => ({ ...record })) };
  }

  decide(key: string, decision: Decision): void {
    const { timeline, decisions, awaitedDecisions } = this.run;
    if (!timeline.has(termsKey(key)) || decisions.has(key)) return;
    decisions.set(key, decision);
    awaitedDecisions.get(key)?.wake();
  }

  cancel(cancellation: Cancellation): void {
    this.run.cancel(cancellation);
  }

  suspend(suspended: boolean): void {
    this.run.isSuspended = suspended;
    this.run.root.wake();
    this.run.timeline.schedule();
  }

  parkIfWaiting(): void {
    const { run } = this;
    if (run.awaitedSlots.size === 0 && (run.busyOperations > 0 || run.timers.earliest() === Infinity)) return;
    run.parksWhenWaiting = true;
    run.timeline.schedule();
  }

  abandon(): void {
    this.end({ state: 'abandoned' });
  }

  private async walk(): Promise<void> {
    await this.run.root.branchSlot.acquire();
    this.verdict = await runSequence(this.run.pipeline.steps, this.scope);
  }

  private endOrPark(): void {
    const { timers, timeline, isSuspended, awaitedSlots } = this.run;
    if (this.verdict) this.end({ state: 'ended', ...conclude(this.scope, this.verdict) });
    else if (this.shouldPark()) {
      const nextTimer = timers.earliest();
      const wakeAt = nextTimer === Infinity ? null : Math.ceil(nextTimer);
      const hasBegun = wakeAt !== null || !timeline.hasOnly(isQueuedKey);
      const slotWait = awaitedSlots.size > 0 ? { requests: [...awaitedSlots], hasBegun } : undefined;
      this.end({ state: 'parked', wakeAt, suspended: isSuspended, slotWait });
    }
  }

  private shouldPark(): boolean {
    const { host, timers, busyOperations, isSuspended, awaitedSlots, parksWhenWaiting } = this.run;
    if (parksWhenWaiting) return busyOperations === awaitedSlots.size;
    if (busyOperations > 0 || host.parkAfterMs === Infinity) return false;
    return isSuspended || timers.earliest() >= timers.now() + host.parkAfterMs;
  }

  private end(outcome: PassOutcome): void {
    this.run.close();
    this.resolve(outcome);
  }

  private fail(error: unknown): void {
    this.run.close();
    this.reject(error);
  }
}
