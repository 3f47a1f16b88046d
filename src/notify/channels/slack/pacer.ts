import { type Clock, sleep } from '../../../base/clock.js';
import { Slots } from '../../../base/slots.js';

/** Lets calls through `intervalMs` apart on average, at most `burst` at once, the lowest rank first. */
export class Pacer {
  private readonly line = new Slots(1);
  /** When the calls let through so far would end, had each waited its full interval. */
  private scheduledUntil = 0;
  private heldUntil = 0;

  constructor(
    private readonly clock: Clock,
    private readonly intervalMs: number,
    private readonly burst = 1,
  ) {}

  /** Waits until a call could go, without using up the turn. Rejects if the signal aborts. */
  async ready(signal: AbortSignal): Promise<void> {
    for (;;) {
      signal.throwIfAborted();
      const wait =
        Math.max(this.heldUntil, this.scheduledUntil - (this.burst - 1) * this.intervalMs) - this.clock.monotonic();
      if (wait <= 0) return;
      await sleep(this.clock, wait, signal);
    }
  }

  async take(rank: number, signal: AbortSignal): Promise<void> {
    const release = await this.line.acquire(rank, signal);
    try {
      await this.ready(signal);
      this.scheduledUntil = Math.max(this.scheduledUntil, this.clock.monotonic()) + this.intervalMs;
    } finally {
      release();
    }
  }

  get isHeld(): boolean {
    return this.heldUntil > this.clock.monotonic();
  }

  holdFor(ms: number): void {
    this.heldUntil = Math.max(this.heldUntil, this.clock.monotonic() + ms);
  }
}
