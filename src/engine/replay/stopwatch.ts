import type { Clock } from '../../base/clock.js';

/** A timeout that counts only while something runs on it. Starts and stops may overlap. */
export class Stopwatch {
  private used = 0;
  private countedUntil = 0;
  private runners = 0;
  private cancelTimer: (() => void) | null = null;

  constructor(
    private readonly clock: Clock,
    private readonly limitMs: number,
    private readonly onExpiry: () => void,
  ) {}

  start(at: number): void {
    if (this.runners++ > 0) return;
    this.countedUntil = Math.max(this.countedUntil, at);
    this.cancelTimer = this.clock.after(this.left(), this.onExpiry);
  }

  stop(at: number): void {
    if (--this.runners > 0) return;
    this.cancelTimer?.();
    if (at > this.countedUntil) this.restore(this.used + at - this.countedUntil, at);
  }

  read(): number {
    return this.runners > 0 ? this.used + Math.max(0, this.clock.now() - this.countedUntil) : this.used;
  }

  left(): number {
    return this.limitMs - this.read();
  }

  restore(used: number, at: number): void {
    this.used = used;
    this.countedUntil = at;
  }

  /** Reports the expiry now if its time has passed, whether or not a timer has said so. */
  hasExpired(): boolean {
    if (this.read() < this.limitMs) return false;
    this.onExpiry();
    return true;
  }
}
