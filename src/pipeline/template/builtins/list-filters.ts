import { compare, equals } from '../runtime/compare.js';
import { lookUp } from '../runtime/lookup.js';
import { Loop } from '../runtime/loop.js';
import { OPERATORS } from '../runtime/operators.js';
import { toText } from '../runtime/print.js';
import { checkItems, fail, ITEM_COST, present, spend } from '../runtime/run.js';
import { countChars, join, reverseChars } from '../runtime/strings.js';
import {
  asInteger,
  asMap,
  entriesOf,
  expected,
  Generator,
  Group,
  hashOf,
  isList,
  isMap,
  iterate,
  listOf,
  tupleOf,
} from '../runtime/values.js';
import { attributeName, attributeReader, keyReader, type Reader } from './attributes.js';
import { builtin, REQUIRED, type Builtin, type Builtins } from './builtin.js';

export function lengthOf(value: unknown): number {
  if (typeof value === 'string') return countChars(value);
  if (isList(value)) return value.length;
  if (value instanceof Loop) return value.length;
  return isMap(value) || value === undefined ? listOf(value).length : expected('a list, a map or text', value);
}

export function pairsOf(map: unknown): unknown[] {
  return entriesOf(asMap(map)).map(tupleOf);
}

/** A filter that works out its items only as they are read. */
export function lazy(parameters: Builtin['parameters'], items: (...values: unknown[]) => Iterator<unknown>): Builtin {
  return builtin(parameters, (...values) => new Generator(items(...values)));
}

/** Items with equal keys keep their order, also in reverse. */
function sortBy(items: unknown[], readKey: Reader, isReversed: boolean): unknown[] {
  return items
    .map((item) => ({ item, key: readKey(item) }))
    .sort((a, b) => (isReversed ? compare(b.key, a.key) : compare(a.key, b.key)))
    .map(({ item }) => item);
}

function sort(subject: unknown, reverse: unknown, caseSensitive: unknown, attribute: unknown): unknown[] {
  const attributes = typeof attribute === 'string' ? attribute.split(',') : [attribute];
  const readers = attributes.map((one) => keyReader(one, caseSensitive));
  return sortBy(listOf(subject), (item) => readers.map((read) => read(item)), asInteger(reverse) !== 0);
}

function sortMap(subject: unknown, caseSensitive: unknown, by: unknown, reverse: unknown): unknown[] {
  if (by !== 'key' && by !== 'value') fail("dictsort sorts by 'key' or 'value'");
  return sortBy(pairsOf(subject), keyReader(by === 'key' ? 0 : 1, caseSensitive), asInteger(reverse) !== 0);
}

function groupBy(subject: unknown, attribute: unknown, otherwise: unknown, caseSensitive: unknown): unknown[] {
  const readKey = keyReader(attribute, caseSensitive, otherwise);
  const groups: unknown[][] = [];
  for (const item of sortBy(listOf(subject), readKey, false)) {
    const last = groups.at(-1);
    if (last && equals(readKey(last[0]), readKey(item))) last.push(item);
    else groups.push([item]);
  }
  const readName = attributeReader(attribute, otherwise);
  return groups.map((items) => Group.of(readName(items[0]), items));
}

function extreme(direction: 1 | -1): Builtin {
  return builtin({ case_sensitive: false, attribute: null }, (subject, caseSensitive, attribute) => {
    const readKey = keyReader(attribute, caseSensitive);
    const items = listOf(subject).map((item) => ({ item, key: readKey(item) }));
    if (items.length === 0) return undefined;
    return items.reduce((best, next) => (compare(next.key, best.key) * direction > 0 ? next : best)).item;
  });
}

function first(subject: unknown): unknown {
  if (typeof subject === 'string') return lookUp(subject, 0);
  const [item] = isList(subject) ? subject : iterate(subject);
  return item;
}

function last(subject: unknown): unknown {
  if (subject instanceof Generator) expected('a list', subject);
  return typeof subject === 'string' ? lookUp(subject, -1) : (isList(subject) ? subject : listOf(subject)).at(-1);
}

function reverse(subject: unknown): unknown {
  if (typeof subject === 'string') return reverseChars(subject);
  const items = listOf(subject).reverse();
  return subject instanceof Generator ? items : new Generator(items.values());
}

function* unique(subject: unknown, caseSensitive: unknown, attribute: unknown): Iterator<unknown> {
  const readKey = keyReader(attribute, caseSensitive);
  const seen = new Set<string>();
  for (const item of iterate(subject)) {
    const hash = hashOf(readKey(item));
    if (seen.has(hash)) continue;
    seen.add(hash);
    yield item;
  }
}

function* batch(subject: unknown, count: unknown, fill: unknown): Iterator<unknown> {
  let row: unknown[] = [];
  for (const item of iterate(subject)) {
    if (equals(row.length, count)) {
      yield row;
      row = [];
    }
    row.push(item);
  }
  if (row.length > 0) yield fill === null ? row : row.concat(OPERATORS['*']([fill], asInteger(count) - row.length));
}

function* columns(subject: unknown, slices: unknown, fill: unknown): Iterator<unknown> {
  const items = listOf(subject);
  const count = asInteger(slices) || fail('slice needs a count above 0');
  checkItems(count);
  const longer = items.length % count;
  const startOf = (column: number): number => column * Math.floor(items.length / count) + Math.min(column, longer);
  for (let column = 0; column < count; column++) {
    spend(ITEM_COST);
    const own = items.slice(startOf(column), startOf(column + 1));
    yield fill !== null && column >= longer ? [...own, fill] : own;
  }
}

const length = builtin({}, lengthOf);

export const LIST_FILTERS: Builtins = {
  batch: lazy({ linecount: REQUIRED, fill_with: null }, batch),
  count: length,
  dictsort: builtin({ case_sensitive: false, by: 'key', reverse: false }, sortMap),
  first: builtin({}, first),
  groupby: builtin({ attribute: REQUIRED, default: null, case_sensitive: false }, groupBy),
  items: lazy({}, function* (subject) {
    yield* pairsOf(subject);
  }),
  join: builtin({ d: '', attribute: null }, (subject, separator, attribute) => {
    const [read, name] = [attributeReader(attribute), attributeName(attribute)];
    return join(
      listOf(subject).map((item) => toText(present(read(item), name))),
      toText(separator),
    );
  }),
  last: builtin({}, last),
  length,
  list: builtin({}, listOf),
  max: extreme(1),
  min: extreme(-1),
  reverse: builtin({}, reverse),
  slice: lazy({ slices: REQUIRED, fill_with: null }, columns),
  sort: builtin({ reverse: false, case_sensitive: false, attribute: null }, sort),
  sum: builtin({ attribute: null, start: 0 }, (subject, attribute, start) => {
    if (typeof start === 'string') fail('sum cannot add text; use join');
    return listOf(subject).map(attributeReader(attribute)).reduce(OPERATORS['+'], start);
  }),
  unique: lazy({ case_sensitive: false, attribute: null }, unique),
};
