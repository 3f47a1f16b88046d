// A search may try a matcher on every pod that there has ever been, and RE2 takes microseconds for each.
import type { Matcher } from '../../alerts/matchers.js';

export interface ValueTest {
  /** A missing label passes the matcher, so `test` is true of the values that fail it. */
  isInverse: boolean;
  test: (value: string) => boolean;
  /** Is part of every value that `test` is true of. */
  clue: string;
}

/** The syntax that RE2 and JavaScript read alike, but for the dot. A group cannot be repeated. */
const PLAIN = String.raw`[\w :/@=,-]|\\[./]`;
const TOKEN = new RegExp(
  String.raw`(?<atom>(?<plain>${PLAIN})|\.|\\[dw]|\[\^?[\w.-]+\])(?<times>[*+?]|\{[1-9]\d?\})?|[(|)]`,
  'gy',
);
/** JavaScript backtracks, so it gets only short values, and only patterns with few ways to try on one. */
const LONGEST_VALUE = 128;
const MOST_WAYS = 4 * LONGEST_VALUE ** 2;
const WAYS: Record<string, number> = { '*': LONGEST_VALUE, '+': LONGEST_VALUE, '?': 2, '|': 2 };

export function valueTest(matcher: Matcher): ValueTest {
  const labels = Object.create(null) as Record<string, string>;
  const isInverse = matcher.test(labels);
  const test = (value: string): boolean => {
    labels[matcher.name] = value;
    return matcher.test(labels) !== isInverse;
  };
  const simple = matcher.pattern === undefined ? null : simpleRegex(matcher.pattern);
  if (!simple) {
    const [only = '', ...others] = isInverse ? [] : (matcher.values ?? []);
    return { isInverse, test, clue: others.length === 0 ? only : '' };
  }
  // With or without negation, `test` is true of what differs from the empty value.
  const fitsEmpty = simple.regex.test('');
  return {
    isInverse,
    test: (value) => (value.length > LONGEST_VALUE ? test(value) : simple.regex.test(value) !== fitsEmpty),
    clue: simple.clue,
  };
}

/** Null unless JavaScript can safely stand in for RE2. The pattern is known to be valid. */
function simpleRegex(pattern: string): { regex: RegExp; clue: string } | null {
  const tokens = [...pattern.matchAll(TOKEN)];
  if (tokens.map(([text]) => text).join('') !== pattern) return null;
  const ways = tokens.reduce((product, [text]) => product * (WAYS[text.at(-1) ?? ''] ?? 1), 1);
  if (ways > MOST_WAYS) return null;
  const source = tokens.map(([text]) => text.replace(/^\./, '[^\\n]')).join('');
  const literals = tokens.map(({ groups }) => (groups?.plain && !groups.times ? groups.plain.at(-1) : '\n')).join('');
  const clue = pattern.includes('|') ? '' : literals.split('\n').reduce((a, b) => (b.length > a.length ? b : a));
  return { regex: new RegExp(`^(?:${source})$`, 'u'), clue };
}
