import type { Clock } from '../../base/clock.js';
import { TimedOut } from '../../engine/executor.js';
import { outage } from '../errors.js';

const TIMEOUTS_IN_A_ROW = 3;
const DOUBTED_MS = 30_000;

/**
 * Keeps a server that has stopped answering from holding up a storm, in which each run would wait out its own timeout
 * before any agent is asked. After a few timeouts in a row one read at a time tries it, and the others fail at once.
 */
export class Timeouts {
  private inARow = 0;
  private lastTimeoutAt = -Infinity;
  private inFlight = 0;

  constructor(
    private readonly name: string,
    private readonly clock: Clock,
  ) {}

  async unlessHung<T>(signal: AbortSignal, send: () => Promise<T>): Promise<T> {
    if (this.clock.monotonic() - this.lastTimeoutAt > DOUBTED_MS) this.inARow = 0;
    if (this.inARow >= TIMEOUTS_IN_A_ROW && this.inFlight > 0) {
      throw outage(`${this.name} was not asked, since its last ${TIMEOUTS_IN_A_ROW} calls timed out`);
    }
    const onAbort = (): void => {
      this.inFlight--;
      if (!(signal.reason instanceof TimedOut)) return;
      this.inARow++;
      this.lastTimeoutAt = this.clock.monotonic();
    };
    signal.throwIfAborted();
    signal.addEventListener('abort', onAbort);
    this.inFlight++;
    try {
      return await send();
    } finally {
      signal.removeEventListener('abort', onAbort);
      if (!signal.aborted) [this.inARow, this.inFlight] = [0, this.inFlight - 1];
    }
  }
}
