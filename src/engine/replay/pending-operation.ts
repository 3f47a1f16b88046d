import type { Branch } from '../branch.js';
import type { Slot } from '../calls/slot.js';
import type { DenialCause, Intent, SideEffectResult } from '../host.js';
import type { Action } from '../result.js';
import type { RunState } from '../run-state.js';

/** Why work was not done: `halted` by something elsewhere in the run, or `refused` for a reason of its own. */
export type Blocker = { is: 'halted'; wasSent?: true; isTakenBack?: true } | Denied;

export interface Denied {
  is: 'refused';
  action: Action;
  reason: string;
  /** Which check denied it. The name is stored in journals. */
  bar?: DenialCause;
}

const HALTED: Blocker = { is: 'halted' };

/** Has an answer, or undefined while there is none yet. It is asked again whenever the run's state changes. */
type Probe<T> = () => T | undefined;

/**
 * The live work for a result that the journal does not have yet: a call, a delay or an approval. Only operations touch
 * the outside world, and the walk sees nothing of them but the result that they journal.
 */
export class PendingOperation {
  /** Released only after the result is queued for the journal, so that it precedes the next call's. */
  slot: Slot | undefined;
  /** An intent that was claimed for a request which surely never arrived. It is freed with the result's write. */
  unsentIntent: Intent | undefined;
  /** If it was a side effect, for the audit log. */
  result: SideEffectResult | undefined;
  /** It is a read that may cost tokens: that of an agent or a plugin. */
  mayCost = false;
  /** Aborts its wait for a slot, or its call. */
  controller = new AbortController();
  private recheck: (() => void) | null = null;

  constructor(
    readonly run: RunState,
    readonly branch: Branch,
    /** An earlier process may have begun it. */
    readonly isResumed: boolean,
  ) {}

  wake(): void {
    this.recheck?.();
  }

  /** Its branch or run is cancelled, or the pass is closed: even a read in flight is aborted. */
  get isCancelled(): boolean {
    return this.run.timeline.isClosed || this.run.cancellation?.soft === false || this.branch.isCancelled;
  }

  /** What forbids a start now. A side effect or approval passes `skippedAction`, such as `"x" was not sent`. */
  blocker(skippedAction?: string): Blocker | undefined {
    const { cancellation, budget, begun } = this.run;
    if (skippedAction && cancellation) {
      const kind = cancellation.soft ? 'incident_closed' : 'cancelled';
      return { ...denial('cancel', cancellation.reason, skippedAction), bar: { kind } };
    }
    if (this.isCancelled || (skippedAction && this.branch.isEnding)) return HALTED;
    if (this.branch.stopwatches.some((stopwatch) => stopwatch.hasExpired())) return HALTED;
    // A budget limits spending, and must not keep a run that has acted from checking or undoing that.
    if (begun.size > 0 && !skippedAction && !this.mayCost) return undefined;
    const { reason } = budget;
    return reason === null ? undefined : { is: 'refused', action: 'escalate', reason };
  }

  /** Waits while the run is suspended. Gives what forbids a start, or null if nothing does. */
  waitWhileSuspended(skippedAction?: string): Promise<Blocker | null> {
    return this.idleUntil(() => this.blocker(skippedAction) ?? (this.run.isSuspended ? undefined : null));
  }

  /** Waits for the probe's answer without counting as busy, so the pass may park meanwhile. */
  idleUntil<T>(probe: Probe<T>): Promise<T> {
    const known = probe();
    if (known !== undefined) return Promise.resolve(known);
    this.run.busyOperations--;
    this.run.timeline.schedule();
    return new Promise((resolve) => {
      this.recheck = () => {
        const answer = probe();
        if (answer === undefined) return;
        this.recheck = null;
        this.run.busyOperations++;
        resolve(answer);
      };
    });
  }

  /** Waits for work in flight, unless the probe has an answer first. */
  race<T, U>(work: Promise<T>, probe: Probe<U>): Promise<T | U> {
    return new Promise((resolve, reject) => {
      work.then(resolve, reject);
      this.recheck = () => {
        const answer = probe();
        if (answer !== undefined) resolve(answer);
      };
      this.recheck();
    });
  }
}

export function denial(action: Action, cause: string, skippedAction: string): Denied {
  return { is: 'refused', action, reason: `${cause}, so ${skippedAction}` };
}
