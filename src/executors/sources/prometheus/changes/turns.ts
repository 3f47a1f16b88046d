import { setImmediate } from 'node:timers/promises';

const TURN_MS = 5;

/** `flatMap` for work that can add up to a second, during which alerts must still be taken. */
export async function flatMapInTurns<Item, Result>(
  items: Iterable<Item>,
  work: (item: Item) => Result[] | Promise<Result[]>,
): Promise<Result[]> {
  const results: Result[][] = [];
  let began = performance.now();
  for (const item of items) {
    results.push(await work(item));
    if (performance.now() - began < TURN_MS) continue;
    await setImmediate();
    began = performance.now();
  }
  return results.flat();
}
