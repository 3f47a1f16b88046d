import type { Clock } from '../../base/clock.js';

/** A clock that knows its timers, so that a pass can tell when to wake and leaves none behind. */
export class Timers implements Clock {
  private readonly pending = new Set<{ at: number; cancel: () => void }>();

  constructor(private readonly clock: Clock) {}

  now(): number {
    return this.clock.now();
  }

  monotonic(): number {
    return this.clock.monotonic();
  }

  after(ms: number, callback: () => void): () => void {
    const timer = {
      at: this.clock.now() + ms,
      cancel: this.clock.after(ms, () => {
        this.pending.delete(timer);
        callback();
      }),
    };
    this.pending.add(timer);
    return () => {
      if (this.pending.delete(timer)) timer.cancel();
    };
  }

  /** When the next one is due; `Infinity` if there is none. */
  earliest(): number {
    let earliest = Infinity;
    for (const { at } of this.pending) earliest = Math.min(earliest, at);
    return earliest;
  }

  cancelAll(): void {
    for (const timer of this.pending) timer.cancel();
    this.pending.clear();
  }
}
