import type { Stopwatch } from './replay/stopwatch.js';
import { Seat } from './branch-slot.js';

interface Watcher {
  nudge(): void;
}

/** A line of work that can be stopped by itself: the whole run, a group or loop, or one of its branches. */
export class Branch {
  /** Its own, if it has a timeout, after those of the branches around it. */
  stopwatches: readonly Stopwatch[];
  /** Set once its own timeout has passed. */
  timeout: { path: string; seconds: number } | null = null;
  private cutHere = false;
  private doomedHere = false;
  private readonly watchers = new Set<Watcher>();

  constructor(
    private readonly parent: Branch | null = null,
    readonly seat: Seat = new Seat(),
    /** Under `partial_ok`: an error inside it ends this branch, and not the run. */
    private readonly containsErrors: boolean = false,
  ) {
    this.stopwatches = parent?.stopwatches ?? [];
  }

  /** Nothing more starts in it, and its reads in flight are aborted. */
  get isCut(): boolean {
    return this.cutHere || (this.parent?.isCut ?? false);
  }

  /** It is bound to end: reads may go on, but no side effect or approval. */
  get isDoomed(): boolean {
    return this.doomedHere || (this.parent?.isDoomed ?? false);
  }

  /** Even a side effect in flight is given up. */
  get isTimedOut(): boolean {
    return this.timeout !== null || (this.parent?.isTimedOut ?? false);
  }

  cut(): void {
    if (this.cutHere) return;
    this.cutHere = true;
    this.nudge();
  }

  /** Dooms as much as an ending here reaches: the whole run, or for an error the nearest branch that contains it. */
  doom(reach: 'branch' | 'run'): void {
    if (this.parent && !(reach === 'branch' && this.containsErrors)) this.parent.doom(reach);
    else if (!this.doomedHere) {
      this.doomedHere = true;
      this.nudge();
    }
  }

  /** Has everything that waits inside it look again. */
  nudge(): void {
    for (const watcher of this.watchers) watcher.nudge();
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
