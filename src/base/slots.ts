import { RankedQueue } from './ranked-queue.js';

interface Waiter {
  /** Null once the wait was given up. */
  admit: (() => void) | null;
  spare: number;
}

/** A concurrency limit that serves lower `rank` first, and equal ranks in order of arrival. */
export class Slots {
  private readonly waiters = new RankedQueue<Waiter>();
  private taken = 0;

  constructor(readonly size: number) {}

  get free(): number {
    return this.size - this.taken;
  }

  /**
   * Resolves to the function that gives the slot back; rejects with the signal's reason if that aborts first. It waits
   * until it can leave `spare` slots free.
   */
  acquire(rank: number = 0, signal?: AbortSignal, spare: number = 0): Promise<() => void> {
    if (signal?.aborted) return Promise.reject(signal.reason as Error);
    if (this.free > spare) {
      this.taken++;
      return Promise.resolve(this.lease());
    }
    return new Promise((resolve, reject) => {
      const giveUp = (): void => {
        waiter.admit = null;
        reject(signal?.reason as Error);
      };
      const waiter: Waiter = {
        spare,
        admit: () => {
          signal?.removeEventListener('abort', giveUp);
          resolve(this.lease());
        },
      };
      signal?.addEventListener('abort', giveUp, { once: true });
      this.waiters.push(rank, waiter);
    });
  }

  private lease(): () => void {
    let held = true;
    return () => {
      if (held) this.passOn();
      held = false;
    };
  }

  private passOn(): void {
    this.taken--;
    for (let waiter = this.waiters.first; waiter; waiter = this.waiters.first) {
      const { admit, spare } = waiter;
      if (admit && this.free <= spare) return;
      this.waiters.shift();
      if (admit) this.taken++;
      admit?.();
    }
  }
}
