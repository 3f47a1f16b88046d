import { parseMatchers } from '../../src/alerts/matchers.js';
import { valueTest } from '../../src/incidents/search/value-test.js';

const PIECES = [
  '',
  'a',
  'ab',
  '.',
  '.*',
  '.+',
  'b?',
  '\\.',
  '\\d{2}',
  '[^a]',
  '[a-b.-]+',
  '(a|b)',
  '|',
  '(ab)*',
  '(?i)',
];
const VALUES = ['a', 'A', 'ab', 'aab', 'abab', 'b', 'a.b', 'a12', 'a\n', 'a\r', 'a😀', '-', `${'a'.repeat(200)}b`];

test("a regex's clue rules out no value that counts", () => {
  const wrong = [];
  for (const pattern of PIECES.flatMap((a) => PIECES.flatMap((b) => ['', '.*', 'b'].map((c) => a + b + c)))) {
    for (const matcher of parseMatchers(`x=~"${pattern}", x!~"${pattern}"`)) {
      const { isInverse, test, clue } = valueTest(matcher);
      for (const x of VALUES) {
        const counts = matcher.test({ x }) !== isInverse;
        if (test(x) !== counts || (counts && !x.includes(clue))) wrong.push([matcher.text, x]);
      }
    }
  }
  expect(wrong).toEqual([]);
});

test.each([
  ['(cart|shop)-worker-.*', '-worker-'],
  ['(?:eu-)?db[0-9]{1,3}', 'db'],
  ['^checkout.+$', 'checkout'],
  ['cart.*|shop.*', ''],
])('the clue of %s is "%s"', (pattern, clue) => {
  expect(valueTest(parseMatchers(`x=~"${pattern}"`)[0]).clue).toBe(clue);
});
