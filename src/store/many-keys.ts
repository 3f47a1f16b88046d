// Queries about all the alerts of a body, of which there may be 50,000. Keys are hashes, so only in their order does
// each slice keep to a few pages of an index.
import { inSlices, sortedBy } from '../base/slices.js';
import type { Query } from './query.js';

/** As much of the hash as a number holds. */
const numberOf = (key: string): number => Number.parseInt(key.slice(0, 12), 16);

export function bySlicesOfKeys<Row>(read: Query<{ keys: string[] }, Row[]>): Query<{ keys: string[] }, Row[]> {
  return async (db, { keys }) =>
    (await inSlices(sortedBy(keys, numberOf), (slice) => read(db, { keys: slice }))).flat();
}

export function inKeyOrder<Row extends { key: string }>(write: Query<Row[], void>): Query<Row[], void> {
  return async (db, rows) => {
    const sorted = sortedBy(rows, ({ key }) => numberOf(key));
    await inSlices(sorted, (slice) => write(db, slice));
  };
}
