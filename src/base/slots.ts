interface Waiter {
  /** Null once the wait was given up. */
  admit: (() => void) | null;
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

  constructor(private readonly size: number) {}

  /** Resolves to the function that gives the slot back; rejects with the signal's reason if that aborts first. */
  acquire(rank: number = 0, signal?: AbortSignal): Promise<() => void> {
    if (signal?.aborted) return Promise.reject(signal.reason as Error);
    if (this.taken < this.size) {
      this.taken++;
      return Promise.resolve(this.lease());
    }
    return new Promise((resolve, reject) => {
      const giveUp = (): void => {
        waiter.admit = null;
        reject(signal?.reason as Error);
      };
      const waiter: Waiter = {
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
    for (;;) {
      const rank = Math.min(...this.lines.keys());
      const line = this.lines.get(rank);
      if (!line) break;
      const { admit, next } = line.first;
      if (next) line.first = next;
      else this.lines.delete(rank);
      if (admit) {
        admit();
        return;
      }
    }
    this.taken--;
  }
}
