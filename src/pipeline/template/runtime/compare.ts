import { noteNullFound, noteTextAs, noteUnequal } from './guesses.js';
import { holdsPart, refuseIfMasked, refuseMaskedKeys } from './masked.js';
import { fail, ITEM_COST, spend, spendReading } from './run.js';
import { compareText } from './strings.js';
import {
  asText,
  describe,
  entriesOf,
  exactly,
  hasKey,
  isList,
  isMap,
  isNumeric,
  iterate,
  kindOf,
  valueAt,
  ValuesView,
  View,
} from './values.js';

/** A mask never stands for one of these. */
const isNothing = (value: unknown): boolean => value === '' || value === null || value === undefined;

export function equals(a: unknown, b: unknown): boolean {
  if (!isNothing(b)) refuseIfMasked(a);
  if (!isNothing(a)) refuseIfMasked(b);
  if (typeof a === 'string') spendReading(a);
  if (a === null && b === null) noteNullFound();
  if (a === b) return true;
  if (typeof a === 'string' || kindOf(a) !== kindOf(b)) return false;
  if (isNumeric(a)) return compare(a, b) === 0;
  if (isList(a) && isList(b)) {
    if (a.length !== b.length || a instanceof ValuesView || b instanceof ValuesView) return false;
    spend(a.length * ITEM_COST);
    return a.every((item, index) => (a instanceof View ? isIn(item, b) : equals(item, b[index])));
  }
  if (!isMap(a) || !isMap(b)) return false;
  const entries = entriesOf(a);
  return (
    entries.length === entriesOf(b).length &&
    entries.every(([key, value]) => hasKey(b, key) && equals(value, valueAt(b, key)))
  );
}

/** Below, at or above 0; NaN if either is NaN. Values of different kinds have no order. */
export function compare(a: unknown, b: unknown): number {
  refuseIfMasked(a);
  refuseIfMasked(b);
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b);
  if (isNumeric(a) && isNumeric(b)) {
    const [left, right] = [exactly(a), exactly(b)];
    if (left < right) return -1;
    if (left > right) return 1;
    return left <= right ? 0 : NaN;
  }
  const kind = kindOf(a);
  if (!isList(a) || !isList(b) || kind !== kindOf(b) || (kind !== 'list' && kind !== 'tuple')) {
    return fail(`cannot compare ${describe(a)} with ${describe(b)}`);
  }
  const shared = Math.min(a.length, b.length);
  spend(shared);
  for (let at = 0; at < shared; at++) if (!equals(a[at], b[at])) return compare(a[at], b[at]);
  return a.length - b.length;
}

function isIn(item: unknown, container: unknown): boolean {
  refuseIfMasked(item);
  if (isMap(container)) {
    if (hasKey(container, item)) return true;
    refuseMaskedKeys(container);
    return false;
  }
  if (typeof container === 'string') {
    spendReading(container);
    return holdsPart(container, asText(item));
  }
  if (isList(container)) spend(container.length);
  for (const candidate of isList(container) ? container : iterate(container)) if (equals(item, candidate)) return true;
  if (isList(container)) noteUnequal(item, container);
  return false;
}

/** Text equals no boolean and no number, whatever it says. `in` is left out, since its list may hold words too. */
function isEqual(a: unknown, b: unknown): boolean {
  const [text, other] = typeof a === 'string' ? [a, b] : [b, a];
  if (isNumeric(other)) noteTextAs(typeof other === 'boolean' ? 'clear yes or no' : 'number', text);
  if (equals(a, b)) return true;
  noteUnequal(a, [b]);
  return false;
}

export const COMPARISONS = {
  '==': isEqual,
  '!=': (a, b) => !isEqual(a, b),
  '<': (a, b) => compare(a, b) < 0,
  '<=': (a, b) => compare(a, b) <= 0,
  '>': (a, b) => compare(a, b) > 0,
  '>=': (a, b) => compare(a, b) >= 0,
  in: isIn,
  'not in': (a, b) => !isIn(a, b),
} satisfies Record<string, (a: unknown, b: unknown) => boolean>;
