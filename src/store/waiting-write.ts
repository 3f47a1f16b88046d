import { isOutage, type Tx } from './store.js';

/** A write that waits for the transaction which it will share. */
export interface WaitingWrite {
  work: (tx: Tx) => Promise<unknown>;
  resolve: (value: unknown) => void;
  reject: (error: unknown) => void;
}

/**
 * Divides the writes of a transaction that has failed. One write's own fault must not cost the others, so they are
 * `spared`, and go again without it. None is after an outage, since the commit may have gone through.
 */
export function afterFailure<Write>(
  batch: Write[],
  faulty: Write[],
  error: unknown,
): { failed: Write[]; spared: Write[] } {
  const failed = faulty.length === 0 || isOutage(error) ? batch : faulty;
  return { failed, spared: batch.filter((write) => !failed.includes(write)) };
}
