// Queries about all the alerts of a body, of which there may be 50,000. Keys are hashes, so only in their order does
// each slice keep to a few pages of an index.
import { inSlices } from '../base/slices.js';
import type { Query } from './query.js';

export function bySlicesOfKeys<Row>(read: Query<{ keys: string[] }, Row[]>): Query<{ keys: string[] }, Row[]> {
  return async (db, { keys }) => (await inSlices(keys.toSorted(), (slice) => read(db, { keys: slice }))).flat();
}

export function inKeyOrder<Row extends { key: string }>(write: Query<Row[], void>): Query<Row[], void> {
  return async (db, rows) => {
    const sorted = rows.toSorted((a, b) => (a.key < b.key ? -1 : 1));
    await inSlices(sorted, (slice) => write(db, slice));
  };
}
