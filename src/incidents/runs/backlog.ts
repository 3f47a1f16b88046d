import type { Change } from '../change-incident.js';
import type { Tx } from '../../store/store.js';

/** Kept with the transaction, so that one which is rolled back or run again leaves no trace in the count. */
const uncommitted = new WeakMap<Tx, number>();

/** A run has joined the queue, or left it. */
export function countInBacklog({ service, tx }: Change, runs: 1 | -1): void {
  uncommitted.set(tx, (uncommitted.get(tx) ?? 0) + runs);
  tx.afterCommit(() => (service.backlog.size += runs));
}

/** With the runs of this transaction, which many bodies may share. */
export function backlogSize({ service, tx }: Change): number {
  return service.backlog.size + (uncommitted.get(tx) ?? 0);
}
