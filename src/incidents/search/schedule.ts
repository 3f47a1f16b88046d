import { removedIncidents, unindexedIncidents } from '../../store/queries/search.js';
import type { Service } from '../service.js';

/** A search reads so few in a few milliseconds, and they are not worth rewriting a segment for. */
const FEW = 100;
/** With less time to spare, alerts and runs need it more, and most of their incidents are about to change again. */
const BUSY_SHARE = 0.6;
const LONGEST_WAIT_MS = 60_000;

/** The task that keeps the search index up to date. */
export function indexing(service: Service, busyShare: () => number, signal: AbortSignal): () => Promise<void> {
  const { store, clock } = service;
  let lastAt = clock.monotonic();
  return async () => {
    const isOverdue = clock.monotonic() - lastAt >= LONGEST_WAIT_MS;
    if (busyShare() > BUSY_SHARE && !isOverdue) return;
    const { length } = await unindexedIncidents(store, { after: '', limit: FEW });
    if (length < FEW && !isOverdue) return;
    lastAt = clock.monotonic();
    if (length === 0 && (await removedIncidents(store, { limit: 1 })).length === 0) return;
    await (await import('./indexer.js')).updateIndex(service, signal);
  };
}
