import type { Entry } from './types.js';
import { childrenOf } from './walk.js';

/** One list that an entry stands in, directly or deeper. */
export interface Level {
  /** The entry that holds the list; null for the pipeline itself. */
  owner: Entry | null;
  /** The entry itself, or the one that holds it. */
  holder: Entry;
  /** What comes after the holder in this list. */
  rest: Entry[];
}

/** The lists around an entry, innermost first. Empty if it is not among these entries. */
export function levelsAround(entry: Entry, entries: readonly Entry[], owner: Entry | null = null): Level[] {
  for (const [index, holder] of entries.entries()) {
    const inner = childrenOf(holder).flatMap((arm) => levelsAround(entry, arm.entries, holder));
    if (holder === entry || inner.length > 0) return [...inner, { owner, holder, rest: entries.slice(index + 1) }];
  }
  return [];
}
