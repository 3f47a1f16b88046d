interface Waiter {
  /** Null once the wait was given up. */
  admit: (() => void) | null;
  spare: number;
  next: Waiter | null;
}

interface Line {
  first: Waiter;
  last: Waiter;
}

/** A concurrency limit that serves lower `rank` first, and equal ranks in order of arrival. */
export class Slots {
  private readonly lines = new Map<number, Line>();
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
        next: null,
        admit: () => {
          signal?.removeEventListener('abort', giveUp);
          resolve(this.lease());
        },
      };
      signal?.addEventListener('abort', giveUp, { once: true });
      const line = this.lines.get(rank);
      if (line) line.last = line.last.next = waiter;
      else this.lines.set(rank, { first: waiter, last: waiter });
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
    while (this.lines.size > 0) {
      const rank = Math.min(...this.lines.keys());
      const line = this.lines.get(rank) as Line;
      const { admit, spare, next } = line.first;
      if (admit && this.free <= spare) return;
      if (next) line.first = next;
      else this.lines.delete(rank);
      if (admit) this.taken++;
      admit?.();
    }
  }
}
