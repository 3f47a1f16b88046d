import { removedIncidents, unindexedIncidents } from '../../store/queries/search.js';
import type { Service } from '../service.js';

/** A search reads so few in a few milliseconds, and they are not worth rewriting a segment for. */
const FEW = 100;
/** While runs are queued, they need the time more. */
const FEW_IN_A_STORM = 500;
const LONGEST_WAIT_MS = 60_000;

/** The task that keeps the search index up to date. */
export function indexing(service: Service, signal: AbortSignal): () => Promise<void> {
  const { store, clock, backlog } = service;
  let lastAt = clock.monotonic();
  let queued = backlog.size;
  return async () => {
    const isOverdue = clock.monotonic() - lastAt >= LONGEST_WAIT_MS;
    // Alerts arrive far faster than they are triaged, and their senders are waiting.
    const isBurst = backlog.size - queued >= FEW;
    queued = backlog.size;
    if (isBurst && !isOverdue) return;
    const few = backlog.size > 0 ? FEW_IN_A_STORM : FEW;
    const { length } = await unindexedIncidents(store, { after: '', limit: few });
    if (length < few && !isOverdue) return;
    lastAt = clock.monotonic();
    if (length === 0 && (await removedIncidents(store, { limit: 1 })).length === 0) return;
    await (await import('./indexer.js')).updateIndex(service, signal);
  };
}
