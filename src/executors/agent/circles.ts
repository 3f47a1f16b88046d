import { isDeepStrictEqual } from 'node:util';
import type { ToolCall } from '../../engine/executor.js';

// One repeat may be a second try after an error, or a look at whether something has changed.
const MOST_IDLE_TURNS = 2;

/** Notices turns in a row that only repeat earlier tool calls and get the same results. */
export class Circles {
  private seen = 0;
  private idleTurns = 0;

  /** To be asked once before each turn, with all calls so far. */
  isGoingRound(calls: readonly ToolCall[]): boolean {
    const earlier = calls.slice(0, this.seen);
    const latest = calls.slice(this.seen);
    const isIdle = latest.length > 0 && latest.every((call) => earlier.some((each) => isDeepStrictEqual(each, call)));
    this.seen = calls.length;
    this.idleTurns = isIdle ? this.idleTurns + 1 : 0;
    return this.idleTurns >= MOST_IDLE_TURNS;
  }
}
