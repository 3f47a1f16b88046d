// A matcher as a test of one label's values, of which the index may hold one for every pod that there has ever been.
import type { Matcher } from '../../alerts/matchers.js';

export interface ValueTest {
  /** A missing label passes the matcher, so `test` is true of the values that fail it. */
  isInverse: boolean;
  test: (value: string) => boolean;
  /** Is part of every value that `test` is true of. */
  clue: string;
}

/** Enough of RE2's syntax to tell which characters a pattern requires. It has no alternatives, and no repeated group. */
const TOKEN = /(?:(?<plain>[\w :/@=,-]|\\[./])|\.|\\[dw]|\[\^?[\w.-]+\])(?<times>[*+?]|\{[1-9]\d?\})?|[()]/gy;

export function valueTest(matcher: Matcher): ValueTest {
  const labels = Object.create(null) as Record<string, string>;
  const isInverse = matcher.test(labels);
  const test = (value: string): boolean => {
    labels[matcher.name] = value;
    return matcher.test(labels) !== isInverse;
  };
  // A pattern that requires some text does not fit the empty value, so `test` is true of what fits, negated or not.
  if (matcher.pattern !== undefined) return { isInverse, test, clue: requiredText(matcher.pattern) };
  const [only = '', ...others] = isInverse ? [] : (matcher.values ?? []);
  return { isInverse, test, clue: others.length === 0 ? only : '' };
}

/** The longest text that is known to be part of all that fits. The pattern is valid. */
function requiredText(pattern: string): string {
  const tokens = [...pattern.matchAll(TOKEN)];
  if (tokens.map(([text]) => text).join('') !== pattern) return '';
  const literals = tokens.map(({ groups }) => (groups?.plain && !groups.times ? groups.plain.at(-1) : '\n')).join('');
  return literals.split('\n').reduce((a, b) => (b.length > a.length ? b : a));
}
