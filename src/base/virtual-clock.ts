import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Clock, Uptime } from './clock.js';

interface Timer {
  at: number;
  callback: () => void;
}

/** A clock that moves only when told to, so that an hour's wait takes no time. */
export class VirtualClock implements Clock {
  private readonly timers = new Set<Timer>();
  private readonly held = new Set<Promise<unknown>>();
  private stepped = 0;

  constructor(private time: number = Date.UTC(2027, 0, 1)) {}

  now(): number {
    return this.time + this.stepped;
  }

  monotonic(): number {
    return this.time;
  }

  uptime(): Uptime {
    return { boot: 'virtual', ms: this.time };
  }

  /** Sets the wall clock forward, or back, with no time passing. */
  step(ms: number): void {
    this.stepped += ms;
  }

  after(ms: number, callback: () => void): () => void {
    const timer = { at: this.time + Math.max(0, ms), callback };
    this.timers.add(timer);
    return () => this.timers.delete(timer);
  }

  /** Jumps ahead and fires the timers that fell due, earliest first. Timers that they set count from the new time. */
  advance(ms: number): void {
    this.time += ms;
    const due = [...this.timers].filter((timer) => timer.at <= this.time).sort((a, b) => a.at - b.at);
    for (const timer of due) if (this.timers.delete(timer)) timer.callback();
  }

  /** Keeps `drive` from jumping until this work in the real world is done. */
  hold<T>(work: Promise<T>): Promise<T> {
    const holding: Promise<unknown> = Promise.allSettled([work]).then(() => this.held.delete(holding));
    this.held.add(holding);
    return work;
  }

  /** Awaits in-memory work, jumping to the next timer whenever it can do nothing else. */
  async drive<T>(work: Promise<T>): Promise<T> {
    const settled = work.then(
      () => true,
      () => true,
    );
    while (!(await Promise.race([settled, nextTurn(false)]))) {
      if (this.held.size > 0) {
        await Promise.race([settled, ...this.held]);
        continue;
      }
      let next = Infinity;
      for (const timer of this.timers) next = Math.min(next, timer.at);
      if (next < Infinity) this.advance(next - this.time);
    }
    return work;
  }
}
