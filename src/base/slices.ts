// Work on a long list, such as a body's 50,000 alerts, lets the event loop turn now and then.
import { setImmediate } from 'node:timers/promises';

/** Some tens of milliseconds of work on alerts. */
export const SLICE_LENGTH = 2000;

/** To await between two steps that each go through the whole list. A short list waits for no turn. */
export function turnIfLong({ length }: readonly unknown[]): Promise<void> | undefined {
  return length >= SLICE_LENGTH ? setImmediate() : undefined;
}

/** Gives what `work` gave for each slice. */
export async function inSlices<Item, Result>(
  items: readonly Item[],
  work: (slice: Item[]) => Result | Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += SLICE_LENGTH) {
    await turnIfLong(items);
    results.push(await work(items.slice(start, start + SLICE_LENGTH)));
  }
  await turnIfLong(items);
  return results;
}

/** Sorts by a number that is worked out once for each item. Comparing 50,000 items' own texts would hold up the event loop. */
export function sortedBy<Item>(items: readonly Item[], numberOf: (item: Item) => number): Item[] {
  if (items.length < 2) return [...items];
  const numbers = Float64Array.from(items.map(numberOf));
  const places = items.map((_, place) => place).sort((a, b) => (numbers[a] as number) - (numbers[b] as number));
  return places.map((place) => items[place] as Item);
}
