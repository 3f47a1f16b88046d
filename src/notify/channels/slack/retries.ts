import { backOff, type Clock } from '../../../base/clock.js';
import type { SlackFault } from './errors.js';

export const LONGEST_REST_MS = 15_000;
const MOST_REFUSALS = 6;

/** What has gone wrong in a lane since Slack last took a post, and what follows for the next attempt. */
export class RetryState {
  /** Send the short form, with no blocks. */
  plain = false;
  /** Send it to the channel, outside its thread. */
  unthreaded = false;
  /** Tries at finding a post that Slack, though up, did not answer. */
  looks = 0;
  /** When the last back-off ended. */
  restedAt = 0;
  private failures = 0;
  private refusals = 0;

  constructor(private readonly clock: Clock) {}

  /** Slack will not take this message in any form. */
  get isHopeless(): boolean {
    return this.refusals >= MOST_REFUSALS;
  }

  /** Gives the time to rest. */
  note({ kind, message, retryAfterMs }: SlackFault): number {
    // The method's pacer waits that out, for every lane.
    if (retryAfterMs) return 0;
    if (kind === 'unsure') {
      // Slack may be choking on these very blocks, so now and then they are left out.
      this.plain = message === 'internal_error' && this.failures % 4 === 2;
    } else if (kind !== 'busy' && kind !== 'credentials' && kind !== 'channel') {
      this.refusals++;
      this.plain ||= kind === 'payload' || this.refusals > 2;
      this.unthreaded ||= kind === 'thread' || this.refusals > 3;
    }
    return this.rest();
  }

  rest(): number {
    const rest = backOff(++this.failures, LONGEST_REST_MS);
    this.restedAt = this.clock.monotonic() + rest;
    return rest;
  }

  clear(): void {
    this.plain = this.unthreaded = false;
    this.failures = this.refusals = this.looks = 0;
  }
}
