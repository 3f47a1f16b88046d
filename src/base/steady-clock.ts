import type { Clock } from './clock.js';

/** Tells the time of day, but counts it on the monotonic clock: it follows a step of the wall clock only by `moveBy`. */
export class SteadyClock implements Clock {
  private offset: number;

  constructor(
    private readonly source: Clock,
    startsAt: number = source.now(),
  ) {
    this.offset = startsAt - source.monotonic();
  }

  now(): number {
    return Math.round(this.source.monotonic() + this.offset);
  }

  monotonic(): number {
    return this.source.monotonic();
  }

  after(ms: number, callback: () => void): () => void {
    return this.source.after(ms, callback);
  }

  moveBy(ms: number): void {
    this.offset += ms;
  }
}
