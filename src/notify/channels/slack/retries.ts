import { backOff, type Clock } from '../../../base/clock.js';
import type { SlackFault } from './errors.js';

export const LONGEST_BACK_OFF_MS = 15_000;
const MOST_REJECTIONS = 6;

/** What has gone wrong in a lane since Slack last took a post, and what follows for the next attempt. */
export class RetryState {
  /** Send the short form, with no blocks. */
  plain = false;
  /** Send it to the channel, outside its thread. */
  unthreaded = false;
  /** Searches for a post of unknown outcome that failed although Slack was up. */
  searches = 0;
  /** When the last back-off ended. */
  backOffEndsAt = 0;
  private failures = 0;
  private rejections = 0;

  constructor(private readonly clock: Clock) {}

  /** Slack will not take this message in any form. */
  get isExhausted(): boolean {
    return this.rejections >= MOST_REJECTIONS;
  }

  /** Gives the time to wait before the next attempt. */
  record({ kind, message, retryAfterMs }: SlackFault): number {
    // The method's pacer waits that out, for every lane.
    if (retryAfterMs) return 0;
    if (kind === 'unsure') {
      // The blocks themselves may cause the error, so every fourth attempt leaves them out.
      this.plain = message === 'internal_error' && this.failures % 4 === 2;
    } else if (kind !== 'busy' && kind !== 'credentials' && kind !== 'channel') {
      this.rejections++;
      this.plain ||= kind === 'payload' || this.rejections > 2;
      this.unthreaded ||= kind === 'thread' || this.rejections > 3;
    }
    return this.backOff();
  }

  backOff(): number {
    const delay = backOff(++this.failures, LONGEST_BACK_OFF_MS);
    this.backOffEndsAt = this.clock.monotonic() + delay;
    return delay;
  }

  clear(): void {
    this.plain = this.unthreaded = false;
    this.failures = this.rejections = this.searches = 0;
  }
}
