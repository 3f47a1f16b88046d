// A model that is asked only to restate an answer sees no evidence, so a confidence that it adds may be made up.

const NUMBER = String.raw`(?<![\w.])(\d{0,3}\.?\d{1,20})\s{0,3}(%|percent|(?:/|out of)\s{0,3}\d{1,3})?`;
const FILLER = String.raw`(?:[\s"'“”*_:=~(,\\-]|level|score|is|of|about|around|at|very|high|medium|low){0,20}`;
/** As `"confidence": 85`, `Confidence is high (9/10)` and `85% sure`. */
const STATEMENTS = [
  new RegExp(`(?:confidence|certainty)${FILLER}${NUMBER}`, 'gi'),
  new RegExp(`${NUMBER}\\s{0,3}(?:sure|certain|confiden)`, 'gi'),
];

/** The highest confidence that an invalid answer gives as a number, from 0 to 1. With none, 0. */
export function statedConfidence(text: string): number {
  let highest = 0;
  for (const statement of STATEMENTS) {
    for (const [, digits, scale] of text.matchAll(statement)) {
      const number = Number(digits);
      const unsaid = number <= 1 ? 1 : number <= 10 ? 10 : 100;
      const share = number / (scale ? Number(/\d+/.exec(scale)?.[0] ?? 100) : unsaid);
      if (share <= 1) highest = Math.max(highest, Number(share.toFixed(12)));
    }
  }
  return highest;
}
