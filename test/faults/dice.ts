import { hash } from 'node:crypto';

/** Choices that follow from the seed and the name alone, so that one user's timing does not change another's. */
export function diceFor(seed, name) {
  let throws = 0;
  const next = () => hash('sha256', `${seed}/${name}/${throws++}`, 'buffer').readUInt32BE() / 2 ** 32;
  const between = (least, most) => least + next() * (most - least);
  return {
    between,
    chance: (odds) => next() < odds,
    pick: (items) => items[Math.floor(between(0, items.length))],
    /** For ever, and each card once before any comes again. */
    *deal(cards) {
      for (;;) for (const left = [...cards]; left.length > 0;) yield left.splice(between(0, left.length), 1)[0];
    },
  };
}

/** `{ a: 2, b: 1 }` gives `['a', 'a', 'b']`. */
export function deckOf(counts) {
  return Object.entries(counts).flatMap(([card, count]) => Array(count).fill(card));
}
