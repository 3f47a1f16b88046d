import type { Branch } from '../branch.js';
import type { Slot } from '../calls/slot.js';
import type { DenialCause, Intent } from '../host.js';
import type { Action } from '../result.js';
import type { RunState } from '../run-state.js';

/** Why work was not done. `halted` has its cause elsewhere in the run; `refused` is a cause itself. */
export type Blocker = { is: 'halted'; wasSent?: true; isTakenBack?: true } | Denied;

export interface Denied {
  is: 'refused';
  action: Action;
  reason: string;
  bar?: DenialCause;
}

const HALTED: Blocker = { is: 'halted' };

/** Has an answer, or undefined while there is none yet. It is asked again whenever the run's state changes. */
type Probe<T> = () => T | undefined;

/**
 * The live work behind one fact that the journal does not hold yet: a call, a delay, a question to a person.
 * Only errands look at the world, and the walk sees nothing of them but the fact that they journal.
 */
export class PendingOperation {
  /** Given back once the fact has its place in the journal. */
  slot: Slot | undefined;
  /** An intent that was claimed, and surely never arrived. */
  frees: Intent | undefined;
  /** Ends its wait for a slot, or its call. */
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

  /** Even a read in flight must end. */
  get isCancelled(): boolean {
    return this.run.timeline.isClosed || this.run.cancellation?.soft === false || this.branch.isCancelled;
  }

  /** What forbids a start now. `skippedAction` is given for a side effect or an approval, and says what would not happen. */
  blocker(skippedAction?: string): Blocker | undefined {
    const { cancellation, budget } = this.run;
    if (skippedAction && cancellation) {
      const kind = cancellation.soft ? 'incident_closed' : 'cancelled';
      return { ...denial('cancel', cancellation.reason, skippedAction), bar: { kind } };
    }
    if (this.isCancelled || (skippedAction && this.branch.isEnding)) return HALTED;
    if (this.branch.stopwatches.some((stopwatch) => stopwatch.hasExpired())) return HALTED;
    return budget.isSpent ? { is: 'refused', action: 'escalate', reason: budget.reason } : undefined;
  }

  /** Waits out a hold, and gives what then forbids a start, or null. */
  turn(skippedAction?: string): Promise<Blocker | null> {
    return this.idle(() => this.blocker(skippedAction) ?? (this.run.isSuspended ? undefined : null));
  }

  /** Waits for the probe's answer. The pass may park meanwhile. */
  idle<T>(probe: Probe<T>): Promise<T> {
    const known = probe();
    if (known !== undefined) return Promise.resolve(known);
    this.run.working--;
    this.run.timeline.schedule();
    return new Promise((resolve) => {
      this.recheck = () => {
        const answer = probe();
        if (answer === undefined) return;
        this.recheck = null;
        this.run.working++;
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
