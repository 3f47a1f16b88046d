import type { Stopwatch } from './replay/stopwatch.js';
import { BranchSlot } from './branch-slot.js';

interface Wakeable {
  wake(): void;
}

/** A line of work that can be stopped by itself: the whole run, a group or loop, or one of its branches. */
export class Branch {
  /** The timeouts that its work counts against: those of the branches around it, then its own. */
  stopwatches: readonly Stopwatch[];
  /** Set once its own timeout has passed. */
  timeout: { path: string; seconds: number } | null = null;
  private cancelledHere = false;
  private endingHere = false;
  private readonly watchers = new Set<Wakeable>();

  constructor(
    private readonly parent: Branch | null = null,
    readonly branchSlot: BranchSlot = new BranchSlot(),
    /** Under `partial_ok`: an error inside it ends this branch, and not the run. */
    private readonly containsErrors: boolean = false,
  ) {
    this.stopwatches = parent?.stopwatches ?? [];
  }

  /** Nothing more starts in it, and its reads in flight are aborted. */
  get isCancelled(): boolean {
    return this.cancelledHere || (this.parent?.isCancelled ?? false);
  }

  /** An ending is already certain: reads may go on, but no new side effect or approval. */
  get isEnding(): boolean {
    return this.endingHere || (this.parent?.isEnding ?? false);
  }

  /** It ran out of time, which cancels it and also aborts a side effect in flight. */
  get isTimedOut(): boolean {
    return this.timeout !== null || (this.parent?.isTimedOut ?? false);
  }

  cancel(): void {
    if (this.cancelledHere) return;
    this.cancelledHere = true;
    this.wake();
  }

  /** Marks the whole run as ending or, for an error, only the nearest branch that contains errors. */
  markEnding(reach: 'branch' | 'run'): void {
    if (this.parent && !(reach === 'branch' && this.containsErrors)) this.parent.markEnding(reach);
    else if (!this.endingHere) {
      this.endingHere = true;
      this.wake();
    }
  }

  /** Makes every operation that waits inside it check its state again. */
  wake(): void {
    for (const watcher of this.watchers) watcher.wake();
  }

  watch(watcher: Wakeable): void {
    this.watchers.add(watcher);
    this.parent?.watch(watcher);
  }

  unwatch(watcher: Wakeable): void {
    this.watchers.delete(watcher);
    this.parent?.unwatch(watcher);
  }
}
