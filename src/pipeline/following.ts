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

interface Place {
  owner: Entry | null;
  list: readonly Entry[];
  index: number;
}

/** By a pipeline's steps, since `check` and an approval ask about each of many side effects. */
const places = new WeakMap<readonly Entry[], Map<Entry, Place>>();

/** The lists around an entry, innermost first. Empty if it is not among these entries. */
export function levelsAround(entry: Entry, entries: readonly Entry[]): Level[] {
  const known = places.get(entries) ?? new Map(placesIn(entries, null));
  places.set(entries, known);
  const levelsFrom = (holder: Entry | null): Level[] => {
    const place = holder && known.get(holder);
    if (!place) return [];
    const { owner, list, index } = place;
    return [{ owner, holder, rest: list.slice(index + 1) }, ...levelsFrom(owner)];
  };
  return levelsFrom(entry);
}

function* placesIn(list: readonly Entry[], owner: Entry | null): Generator<[Entry, Place]> {
  for (const [index, entry] of list.entries()) {
    yield [entry, { owner, list, index }];
    for (const arm of childrenOf(entry)) yield* placesIn(arm.entries, entry);
  }
}
