// Writes about different incidents run side by side in one transaction, and so share its round trips and its commit.
import { systemClock, waitAtMost } from '../../base/clock.js';
import { Slots } from '../../base/slots.js';
import { isOutage, type Tx } from '../store.js';
import { afterFailure, type WaitingWrite } from '../waiting-write.js';
import { keptApart } from './kept-apart.js';
import { isLockTimeout } from './errors.js';

/** The fewer, the more writes each has. With two, this process works on one while the server works on the other. */
const TRANSACTIONS = 2;
/** After this long a transaction no longer counts, so that a long write or a hung server holds up no later one. */
const COUNTED_MS = 250;
/** One write's wait for a lock must not hold up the rest. This also ends a deadlock between two shared transactions. */
const IMPATIENT = "set local lock_timeout = '100ms'";

type Transact = <T>(work: (tx: Tx) => Promise<T>) => Promise<T>;

interface KeyedWrite extends WaitingWrite {
  keys: readonly string[];
}

export class SharedWrites {
  private readonly slots = new Slots(TRANSACTIONS);
  private readonly waiting: KeyedWrite[] = [];
  /** How many unfinished writes have each key. */
  private readonly inUse = new Map<string, number>();

  /** `once` does not run its work again after a lost race, and `alone` does. */
  constructor(
    private readonly once: Transact,
    private readonly alone: Transact,
  ) {}

  async add<T>(work: (tx: Tx) => Promise<T>, keys: readonly string[]): Promise<T> {
    const isContended = keys.some((key) => this.inUse.has(key));
    this.count(keys, 1);
    try {
      if (isContended) return await this.alone(work);
      return (await new Promise<unknown>((resolve, reject) => this.enqueue({ work, keys, resolve, reject }))) as T;
    } finally {
      this.count(keys, -1);
    }
  }

  private count(keys: readonly string[], change: number): void {
    for (const key of keys) {
      const count = (this.inUse.get(key) ?? 0) + change;
      if (count > 0) this.inUse.set(key, count);
      else this.inUse.delete(key);
    }
  }

  private enqueue(write: KeyedWrite): void {
    if (this.waiting.push(write) === 1) setImmediate(() => void this.commitWaiting());
  }

  private async commitWaiting(): Promise<void> {
    const release = await this.slots.acquire();
    const batch = this.waiting.splice(0);
    if (batch.length > 1) await waitAtMost(systemClock, COUNTED_MS, this.commit(batch));
    else for (const write of batch) this.goAlone(write);
    release();
  }

  private goAlone({ work, resolve, reject }: KeyedWrite): void {
    this.alone(work).then(resolve, reject);
  }

  private async commit(batch: KeyedWrite[]): Promise<void> {
    const faulty: KeyedWrite[] = [];
    try {
      const results = await this.once(async (tx) => {
        tx.send?.(IMPATIENT, []);
        const partOf = keptApart(tx, batch);
        const running = batch.map(async (write) => write.work(partOf(write)));
        // All of them are waited for, so that none goes again while its first try is still under way.
        const outcomes = await Promise.allSettled(running);
        faulty.push(...batch.filter((_, index) => outcomes[index]?.status === 'rejected'));
        return Promise.all(running);
      });
      batch.forEach(({ resolve }, index) => resolve(results[index]));
    } catch (error) {
      const { failed, spared } = afterFailure(batch, faulty, error);
      for (const write of spared) this.enqueue(write);
      for (const write of failed) {
        if (isOutage(error) && !isLockTimeout(error)) write.reject(error);
        else this.goAlone(write);
      }
    }
  }
}
