// Writes that need the same row wait for it here, in order, and with no connection. Left to wait in PostgreSQL, they would
// take the whole pool, and some would time out: a row that keeps changing does not go to whoever has waited longest.
import { setMaxListeners } from 'node:events';
import { Slots } from '../../base/slots.js';
import { isOutage, type Tx } from '../store.js';

/** One has the row, and the next is ready to take it. */
const LET_THROUGH = 2;

interface Queue {
  slots: Slots;
  /** Aborts when the database fails, or each of those that wait would sit out a timeout of their own. */
  failure: AbortController;
}

/** Rolls a write back, so that it holds no lock while it waits. */
class MustWait extends Error {}

export class RowQueues {
  private readonly queues = new Map<string, Queue>();

  constructor(private readonly transact: <T>(work: (tx: Tx) => Promise<T>) => Promise<T>) {}

  async write<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    const needed = new Set<string>();
    for (;;) {
      try {
        return await this.attempt(work, needed);
      } catch (error) {
        if (!(error instanceof MustWait)) throw error;
      }
    }
  }

  /** Waits for the rows that earlier attempts `needed`, and adds those that this one does. */
  private async attempt<T>(work: (tx: Tx) => Promise<T>, needed: Set<string>): Promise<T> {
    const held = new Map<string, Promise<() => void>>();
    let hasEnded = false;
    const queueFor = (row: string): void => {
      // A branch of `work` may outlive its transaction, and would never give its slot back.
      if (hasEnded || held.has(row)) return;
      needed.add(row);
      const { slots } = this.queueOf(row);
      if (slots.free === 0) throw new MustWait();
      held.set(row, slots.acquire());
    };
    try {
      // In one order, so that two writes with two rows cannot wait for each other.
      for (const row of [...needed].sort()) {
        const { slots, failure } = this.queueOf(row);
        held.set(row, Promise.resolve(await slots.acquire(0, failure.signal)));
      }
      return await this.transact((tx) => work({ ...tx, queueFor }));
    } catch (error) {
      if (isOutage(error)) for (const row of held.keys()) this.failWaiting(row, error);
      throw error;
    } finally {
      hasEnded = true;
      for (const [row, release] of held) {
        (await release)();
        if (this.queues.get(row)?.slots.free === LET_THROUGH) this.queues.delete(row);
      }
    }
  }

  private queueOf(row: string): Queue {
    let queue = this.queues.get(row);
    if (!queue) this.queues.set(row, (queue = { slots: new Slots(LET_THROUGH), failure: newController() }));
    return queue;
  }

  private failWaiting(row: string, error: Error): void {
    const queue = this.queueOf(row);
    queue.failure.abort(error);
    queue.failure = newController();
  }
}

function newController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
