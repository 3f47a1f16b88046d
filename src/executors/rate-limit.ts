import { backOff, type Clock } from '../base/clock.js';
import { messageOf } from '../base/text.js';
import { type Call, CallError } from '../engine/executor.js';

const MAX_WAIT_MS = 300_000;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 15_000;
// A 429 comes quickly and an answer may take a minute, so a call with no 429 after this long counts as accepted.
const FIRST_GAP_MS = 500;

type Waits = Pick<Call, 'rank' | 'signal' | 'waiting'>;

interface Limited {
  retryAfterMs?: number;
}

interface Waiter {
  rank: number;
  arrival: number;
  wake: () => void;
}

/**
 * Turns a provider's rate limit into a wait that all its calls share. One 429 pauses them all. After the pause
 * they go one at a time, most severe first, and ever faster while none is limited.
 */
export class RateLimit {
  private readonly line: Waiter[] = [];
  private arrivals = 0;
  private pauses = 0;
  private pausesInARow = 0;
  private pausedUntil = 0;
  private admitted = 0;
  private nextAdmission = 0;
  private reason = '';
  private cancelTimer: (() => void) | null = null;

  constructor(private readonly clock: Clock) {}

  /**
   * Repeats `attempt` for as long as `limited` recognises what it throws. Rejects with the signal's reason if that
   * aborts during a wait, and with a retryable `CallError` after 300 s of waiting.
   */
  async run<T>(call: Waits, attempt: () => Promise<T>, limited: (error: unknown) => Limited | null): Promise<T> {
    const arrival = this.arrivals++;
    let mustWait = this.line.length > 0 || this.clock.monotonic() < this.nextAdmission;
    let waitLeft = MAX_WAIT_MS;
    let lastError: unknown;
    for (;;) {
      while (mustWait) {
        waitLeft -= await call.waiting(this.turn(call, arrival, waitLeft));
        call.signal.throwIfAborted();
        if (waitLeft <= 0) throw this.givenUp(lastError);
        mustWait = this.clock.monotonic() < this.pausedUntil;
      }
      const { pauses } = this;
      try {
        const result = await attempt();
        // A request from before the latest pause says nothing about whether the limit still holds.
        if (pauses === this.pauses && this.pausesInARow + this.line.length > 0) this.recover();
        return result;
      } catch (error) {
        const limit = limited(error);
        if (!limit) throw error;
        lastError = error;
        this.reason = messageOf(error);
        this.pause(limit, pauses === this.pauses);
        mustWait = true;
      }
    }
  }

  /** Requests that were in flight together are limited together, and lengthen the pause only once. */
  private pause({ retryAfterMs = 0 }: Limited, isNewPause: boolean): void {
    if (isNewPause) {
      this.pauses++;
      this.pausesInARow++;
    }
    const doubled = isNewPause ? backOff(this.pausesInARow, LONGEST_PAUSE_MS, FIRST_PAUSE_MS) : 0;
    const asked = retryAfterMs > 0 ? Math.min(retryAfterMs, MAX_WAIT_MS) : 0;
    const length = asked > 0 ? asked + (Math.random() * FIRST_PAUSE_MS) / 2 : doubled * (0.5 + Math.random() / 2);
    this.pausedUntil = Math.max(this.pausedUntil, this.clock.monotonic() + length);
    this.nextAdmission = this.pausedUntil;
    this.admitted = 0;
    this.schedule();
  }

  private recover(): void {
    this.pausesInARow = 0;
    this.nextAdmission = this.pausedUntil;
    this.schedule();
  }

  /** Resolves, to the time waited, when the call may go, its signal aborts or `waitLeft` has passed. */
  private turn({ rank, signal }: Waits, arrival: number, waitLeft: number): Promise<number> {
    if (signal.aborted) return Promise.resolve(0);
    const since = this.clock.monotonic();
    return new Promise((resolve) => {
      const leave = (waited: number): void => {
        cancel();
        signal.removeEventListener('abort', wake);
        this.line.splice(this.line.indexOf(waiter), 1);
        this.schedule();
        resolve(waited);
      };
      const wake = (): void => leave(this.clock.monotonic() - since);
      const waiter = { rank, arrival, wake };
      // It reports the full wait: a measured one could leave a remainder too small for any clock to count.
      const cancel = this.clock.after(waitLeft, () => leave(waitLeft));
      signal.addEventListener('abort', wake);
      const ahead = this.line.findLastIndex((other) => (other.rank - rank || other.arrival - arrival) < 0);
      this.line.splice(ahead + 1, 0, waiter);
      this.schedule();
    });
  }

  private schedule(): void {
    this.cancelTimer?.();
    this.cancelTimer = null;
    if (this.line.length === 0) return;
    this.cancelTimer = this.clock.after(this.nextAdmission - this.clock.monotonic(), () => {
      // A timer may fire a millisecond early.
      if (this.clock.monotonic() < this.nextAdmission) this.schedule();
      else this.admit();
    });
  }

  private admit(): void {
    this.nextAdmission = this.clock.monotonic() + FIRST_GAP_MS / ++this.admitted;
    this.line[0]?.wake();
  }

  private givenUp(lastError: unknown): CallError {
    const failure = lastError instanceof CallError ? lastError.failure : { notSent: true };
    const message = `still rate limited after ${MAX_WAIT_MS / 1000} s of waiting: ${this.reason}`;
    return new CallError(message, { ...failure, isRetryable: true });
  }
}
