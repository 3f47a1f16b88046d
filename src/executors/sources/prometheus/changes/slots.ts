// Limits the calls of `changes` at once, without holding up a storm or a critical alert.
import { systemClock, withDeadline } from '../../../../base/clock.js';
import { Slots } from '../../../../base/slots.js';
import { NotServed } from '../../../errors.js';
import type { ToolContext } from '../../source.js';

/** One call can hold 100 MB of samples. The last slot is kept for critical alerts. */
const slots = new Slots(3);
/** An optional step waits behind no more than this many, and for no longer. */
const [MOST_AHEAD, LONGEST_WAIT_MS] = [4, 2000];
const BUSY = 'too many calls of prometheus/changes are in progress';

const waiting = new Set<{ rank: number }>();

export async function takeSlot({ signal, rank = 0, isOptional }: ToolContext): Promise<() => void> {
  const spare = rank > 0 ? 1 : 0;
  if (slots.free > spare) return slots.acquire(rank, signal, spare);
  if (isOptional && [...waiting].filter((each) => each.rank <= rank).length >= MOST_AHEAD) throw new NotServed(BUSY);
  const waiter = { rank };
  const acquire = (until: AbortSignal): Promise<() => void> => slots.acquire(rank, until, spare);
  waiting.add(waiter);
  try {
    if (!isOptional) return await acquire(signal);
    return await withDeadline(systemClock, { ms: LONGEST_WAIT_MS, signal, reason: new NotServed(BUSY) }, acquire);
  } finally {
    waiting.delete(waiter);
  }
}
