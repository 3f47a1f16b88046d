// Limits the calls of `changes` at once, without holding up a storm or a critical alert.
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
  const patience = new AbortController();
  const timer = isOptional ? setTimeout(() => patience.abort(new NotServed(BUSY)), LONGEST_WAIT_MS) : undefined;
  waiting.add(waiter);
  try {
    return await slots.acquire(rank, AbortSignal.any([signal, patience.signal]), spare);
  } finally {
    clearTimeout(timer);
    waiting.delete(waiter);
  }
}
