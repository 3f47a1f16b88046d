import { noteRead, noteTextAs } from './guesses.js';
import { keepingMask, refuseIfMasked } from './masked.js';
import { fail, ITEM_COST, spend } from './run.js';
import { charsOf, countChars, sliceChars } from './strings.js';
import {
  asInteger,
  expected,
  Group,
  Holder,
  isInteger,
  isList,
  isMap,
  Range,
  Tuple,
  tupleOf,
  valueAt,
  View,
} from './values.js';

/** `a.b` and `a[b]`. It finds data and nothing of JavaScript's: no prototype, no `length`, no function. */
export function lookUp(target: unknown, key: unknown): unknown {
  return noteRead(target, key, find(target, key));
}

function find(target: unknown, key: unknown): unknown {
  refuseIfMasked(key);
  if (isMap(target)) return isMap(key) || (isList(key) && !(key instanceof Tuple)) ? undefined : valueAt(target, key);
  if (isInteger(key)) return itemAt(target, Number(key));
  if (target instanceof Holder && typeof key === 'string') return target.attribute(key);
  if (target instanceof Group && (key === 'grouper' || key === 'list')) return target[key === 'list' ? 1 : 0];
  return undefined;
}

function isIndexed(value: unknown): value is unknown[] {
  return isList(value) && !(value instanceof View);
}

function itemAt(target: unknown, index: number): unknown {
  if (typeof target !== 'string') return isIndexed(target) ? target.at(index) : undefined;
  noteTextAs('list', target);
  refuseIfMasked(target);
  const count = countChars(target);
  const at = index < 0 ? index + count : index;
  return at >= 0 && at < count ? sliceChars(target, at, at + 1) : undefined;
}

/** `a[start:stop:step]`, with null for a bound that was left out. */
export function slice(target: unknown, start: unknown, stop: unknown, step: unknown): unknown {
  if (target === undefined) return undefined;
  if (typeof target !== 'string' && !isIndexed(target)) return expected('a list or text', target);
  const count = typeof target === 'string' ? countChars(target) : target.length;
  const stride = asInteger(step === null ? 1 : step) || fail('the step of a slice cannot be 0');
  const [lowest, highest] = stride > 0 ? [0, count] : [-1, count - 1];
  const place = (bound: unknown, otherwise: number): number => {
    if (bound === null) return otherwise;
    const index = asInteger(bound);
    return Math.min(highest, Math.max(lowest, index < 0 ? index + count : index));
  };
  const from = place(start, stride > 0 ? lowest : highest);
  const to = place(stop, stride > 0 ? highest : lowest);
  if (typeof target === 'string' && stride === 1) return keepingMask(target, sliceChars(target, from, to));

  const items = typeof target === 'string' ? charsOf(target) : target;
  const length = Math.max(0, Math.ceil((to - from) / stride));
  spend(length * ITEM_COST);
  const picked = Array.from({ length }, (_, index) => items[from + index * stride]);
  if (typeof target === 'string') return keepingMask(target, picked.join(''));
  if (target instanceof Range) return Range.from(picked);
  return target instanceof Tuple ? tupleOf(picked) : picked;
}
