// A matcher as a test of one label's values, of which the index may hold one for every pod that there has ever been.
import { compileRegex, type Matcher } from '../../alerts/matchers.js';

interface ValueTest {
  /** A missing label passes the matcher, so `test` is true of the values that fail it. */
  isInverse: boolean;
  test: (value: string) => boolean;
  /** Is part of every value that `test` is true of. */
  clue: string;
}

/** What RE2JS has worked out that a pattern requires: a text, or all or one of `subs`. */
interface Prefilter {
  type: number;
  str: string;
  subs: Prefilter[];
}

const [TEXT, ALL_OF] = [1, 2];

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

/** The longest text that is known to be part of all that fits. */
function requiredText(pattern: string): string {
  const required = compileRegex(pattern).re2().prefilter as Prefilter | null;
  const texts = (required?.type === ALL_OF ? required.subs : [required]).map((each) =>
    each?.type === TEXT ? each.str : '',
  );
  return texts.reduce((a, b) => (b.length > a.length ? b : a), '');
}
