import { Slots } from '../../base/slots.js';
import { isOutage, type Store, type Tx, type WaitingWrite } from '../store.js';

/** With one, a single write that waits for a lock would hold up all others. */
const TRANSACTIONS = 3;

/** Runs independent writes side by side in one transaction, so that they share its packets and its commit. */
export class SharedWrites {
  private readonly slots = new Slots(TRANSACTIONS);
  private readonly waiting: WaitingWrite[] = [];

  constructor(private readonly store: Pick<Store, 'write'>) {}

  add<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    return new Promise<unknown>((resolve, reject) => {
      if (this.waiting.push({ work, resolve, reject }) === 1) setImmediate(() => void this.commit());
    }) as Promise<T>;
  }

  private async commit(): Promise<void> {
    const release = await this.slots.acquire();
    const batch = this.waiting.splice(0);
    try {
      const results = await this.store.write((tx) => Promise.all(batch.map(({ work }) => work(tx))));
      batch.forEach(({ resolve }, index) => resolve(results[index]));
    } catch (error) {
      // One write's own fault must not cost the others. After an outage the commit may have gone through.
      for (const { work, resolve, reject } of batch) {
        if (batch.length === 1 || isOutage(error)) reject(error);
        else this.store.write(work).then(resolve, reject);
      }
    }
    release();
  }
}
