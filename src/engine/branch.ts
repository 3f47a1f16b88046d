import type { Stopwatch } from './replay/stopwatch.js';
import { BranchSlot } from './branch-slot.js';

interface Watcher {
  wake(): void;
}

/** A line of work that can be stopped by itself: the whole run, a group or loop, or one of its branches. */
export class Branch {
  /** Its own, if it has a timeout, after those of the branches around it. */
  stopwatches: readonly Stopwatch[];
  /** Set once its own timeout has passed. */
  timeout: { path: string; seconds: number } | null = null;
  private cancelledHere = false;
  private endingHere = false;
  private readonly watchers = new Set<Watcher>();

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

  /** It is bound to end: reads may go on, but no side effect or approval. */
  get isEnding(): boolean {
    return this.endingHere || (this.parent?.isEnding ?? false);
  }

  /** Even a side effect in flight is given up. */
  get isTimedOut(): boolean {
    return this.timeout !== null || (this.parent?.isTimedOut ?? false);
  }

  cancel(): void {
    if (this.cancelledHere) return;
    this.cancelledHere = true;
    this.wake();
  }

  /** Dooms as much as an ending here reaches: the whole run, or for an error the nearest branch that contains it. */
  markEnding(reach: 'branch' | 'run'): void {
    if (this.parent && !(reach === 'branch' && this.containsErrors)) this.parent.markEnding(reach);
    else if (!this.endingHere) {
      this.endingHere = true;
      this.wake();
    }
  }

  /** Has everything that waits inside it look again. */
  wake(): void {
    for (const watcher of this.watchers) watcher.wake();
  }

  watch(watcher: Watcher): void {
    this.watchers.add(watcher);
    this.parent?.watch(watcher);
  }

  unwatch(watcher: Watcher): void {
    this.watchers.delete(watcher);
    this.parent?.unwatch(watcher);
  }
}
