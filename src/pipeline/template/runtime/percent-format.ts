import { formatNumber } from './number-format.js';
import { toBigInt } from './numbers.js';
import { toText } from './print.js';
import { checkChars, fail, spend } from './run.js';
import { pad, repeat, sliceChars } from './strings.js';
import { asMap, asNumeric, hasKey, kindOf, Tuple, valueAt } from './values.js';

const FIELD = /%(?:\(([^()]*)\))?([-+ 0]*)(\d*)(?:\.(\d*))?([^]?)/g;
const TYPE = /[sdiuoxXeEfFgG]/;

/** The first thing in a format that `formatPercent` cannot do. */
export function percentProblem(format: string): string | undefined {
  for (const [field, , , , , type = ''] of format.matchAll(FIELD)) {
    if (field !== '%%' && !TYPE.test(type))
      return 'a % format takes %s, %d, %f, %e, %g, %x, %o, and %% for a percent sign';
  }
  return undefined;
}

/** `'%s: %.1f' % values` */
export function formatPercent(format: string, values: unknown): string {
  const problem = percentProblem(format);
  if (problem) fail(problem);
  const queue = values instanceof Tuple ? values.toReversed() : [values];
  const take = (key: string | undefined): unknown => {
    if (key === undefined) return queue.length > 0 ? queue.pop() : fail('the format needs more values');
    queue.length = 0;
    return hasKey(asMap(values), key) ? valueAt(asMap(values), key) : fail('the format names a key that is missing');
  };

  let chars = format.length;
  const text = format.replace(
    FIELD,
    (field, key: string | undefined, flags: string, width: string, precision: string | undefined, type: string) => {
      if (field === '%%') return '%';
      const filled = fill(
        take(key),
        flags,
        Number(width),
        precision === undefined ? undefined : Number(precision),
        type,
      );
      checkChars((chars += filled.length));
      return filled;
    },
  );
  spend(chars);
  // Python lets anything that could be looked up by key go unused.
  const mayGoUnused = ['map', 'list', 'range', 'missing'].includes(kindOf(values));
  return queue.length === 0 || mayGoUnused ? text : fail('the format needs fewer values');
}

function fill(value: unknown, flags: string, width: number, precision: number | undefined, type: string): string {
  const isLeft = flags.includes('-');
  const align = (text: string): string => pad(text, width, ' ', (padding) => (isLeft ? 0 : padding));
  if (type === 's') return align(sliceChars(toText(value), 0, precision));

  const plus = ['+', ' '].find((flag) => flags.includes(flag)) ?? '';
  const { sign, digits } = 'diu'.includes(type)
    ? formatNumber(toBigInt(asNumeric(value)), 'd', precision, plus)
    : formatNumber(asNumeric(value), type, precision, plus);
  const zeros = flags.includes('0') && !isLeft ? repeat('0', width - sign.length - digits.length) : '';
  return align(sign + zeros + digits);
}
