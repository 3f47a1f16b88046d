import { isRecord, own } from '../../../base/values.js';
import { noteTextAs, noteTruth } from './guesses.js';
import { checkItems, fail, ITEM_COST, spend } from './run.js';

/** A float such as 3.0, which a JavaScript number cannot tell from the integer 3. */
export class WholeFloat {
  constructor(readonly value: number) {}
}

/** Python's other sequences. They loop and print as lists do, but never equal one. */
abstract class Sequence extends Array<unknown> {
  static override readonly [Symbol.species] = Array;
  abstract readonly kind: Kind;
}

export class Tuple extends Sequence {
  readonly kind = 'tuple';
}

/** An item of `groupby`: a pair that also answers to `.grouper` and `.list`. */
export class Group extends Tuple {}

export class Range extends Sequence {
  readonly kind = 'range';
}

/** What `.keys()` and `.items()` give. */
export class View extends Sequence {
  readonly kind = 'view';
}

/** What `.values()` gives. Python compares these by identity. */
export class ValuesView extends View {}

/** What `map`, `select` and their like give: it is always true, has no length, and can be read once. */
export class Generator implements Iterable<unknown> {
  constructor(private readonly items: Iterator<unknown>) {}

  [Symbol.iterator](): Iterator<unknown> {
    // With no `return`, a reader that stops early leaves the rest for the next.
    return { next: () => this.items.next() };
  }
}

/** A value that has attributes and nothing else: `loop` or a namespace. */
export abstract class Holder {
  abstract attribute(name: string): unknown;
}

export type Entry = [key: unknown, value: unknown];

/** A map that a template wrote. Unlike an object, it keeps keys in order and can have numbers as keys. */
export class Dict {
  readonly entries = new Map<string, Entry>();

  constructor(entries: Iterable<Entry>) {
    for (const [key, value] of entries) {
      const hash = hashOf(key);
      this.entries.set(hash, [this.entries.get(hash)?.[0] ?? key, value]);
    }
  }
}

type Mapping = Dict | Readonly<Record<string, unknown>>;
export type Numeric = number | bigint | boolean | WholeFloat;

const KIND_NAMES = {
  missing: 'a missing value',
  null: 'null',
  number: 'a number',
  text: 'text',
  list: 'a list',
  tuple: 'a tuple',
  range: 'a range',
  view: 'the keys, values or items of a map (add | list)',
  generator: 'a generator (add | list)',
  map: 'a map',
  holder: 'a loop or namespace',
};

export type Kind = keyof typeof KIND_NAMES;

export function kindOf(value: unknown): Kind {
  if (typeof value === 'string') return 'text';
  if (isNumeric(value)) return 'number';
  if (Array.isArray(value)) return value instanceof Sequence ? value.kind : 'list';
  if (value instanceof Generator) return 'generator';
  if (value instanceof Holder) return 'holder';
  if (isRecord(value)) return 'map';
  return value === null ? 'null' : 'missing';
}

export function describe(value: unknown): string {
  return typeof value === 'boolean' ? 'a boolean' : KIND_NAMES[kindOf(value)];
}

export function expected(what: string, value: unknown): never {
  return fail(`expected ${what} but got ${describe(value)}`);
}

/** Booleans count, as 0 and 1. */
export function isNumeric(value: unknown): value is Numeric {
  const type = typeof value;
  return type === 'number' || type === 'boolean' || type === 'bigint' || value instanceof WholeFloat;
}

/** From 1e21 JSON writes a number with an exponent, which makes it a float. */
export function readsAsInteger(value: number): boolean {
  return Number.isInteger(value) && Math.abs(value) < 1e21;
}

export function isInteger(value: unknown): value is number | bigint | boolean {
  return typeof value === 'number' ? readsAsInteger(value) : typeof value === 'boolean' || typeof value === 'bigint';
}

/** In a form that `<` and `>` compare exactly. */
export function exactly(value: Numeric): number | bigint {
  if (value instanceof WholeFloat) return value.value;
  if (typeof value === 'boolean') return Number(value);
  // A large integer in data means the digits that JSON wrote, not the float nearest to them.
  return isInteger(value) && !Number.isSafeInteger(value) ? BigInt(String(value)) : value;
}

export function isList(value: unknown): value is unknown[] {
  return Array.isArray(value);
}

export function isMap(value: unknown): value is Mapping {
  return kindOf(value) === 'map';
}

export function tupleOf(items: Iterable<unknown>): unknown[] {
  const tuple = new Tuple();
  for (const item of items) tuple.push(item);
  return tuple;
}

/** The same for values that are equal, so 1, 1.0 and true are one key. */
export function hashOf(value: unknown): string {
  spend(ITEM_COST + (typeof value === 'string' ? value.length : 0));
  if (typeof value === 'string') return `${value.length}:${value}`;
  if (value === undefined || value === null) return String(value);
  if (value instanceof Tuple || value instanceof Range) return `${value.kind}(${value.map(hashOf).join()})`;
  if (!isNumeric(value)) return fail(`${describe(value)} cannot be a key`);
  const number = exactly(value);
  return String(Number.isInteger(number) ? BigInt(number) : number);
}

export function entriesOf(map: Mapping): Entry[] {
  const entries =
    map instanceof Dict ? [...map.entries.values()] : Object.entries(map).filter(([, value]) => value !== undefined);
  spend(entries.length * ITEM_COST);
  return entries;
}

export function valueAt(map: Mapping, key: unknown): unknown {
  if (!(map instanceof Dict) && typeof key === 'string') return own(map, key);
  const hash = hashOf(key);
  return map instanceof Dict ? map.entries.get(hash)?.[1] : undefined;
}

export function hasKey(map: Mapping, key: unknown): boolean {
  return map instanceof Dict ? map.entries.has(hashOf(key)) : valueAt(map, key) !== undefined;
}

export function isTrue(value: unknown): boolean {
  noteTruth(value);
  if (typeof value === 'number') return value !== 0;
  if (typeof value !== 'object' || value === null) return Boolean(value);
  if (isList(value)) return value.length > 0;
  if (value instanceof WholeFloat) return value.value !== 0;
  if (value instanceof Dict) return value.entries.size > 0;
  return !isMap(value) || Object.keys(value).some((key) => valueAt(value, key) !== undefined);
}

/** What a loop over the value sees: a map's keys, text's characters, and nothing for a missing value. */
export function iterate(value: unknown): Iterable<unknown> {
  if (value instanceof Generator) return value;
  if (value === undefined) return [];
  if (isMap(value)) return entriesOf(value).map(([key]) => key);
  if (typeof value !== 'string' && !isList(value)) return expected('a list, a map or text', value);
  noteTextAs('list', value);
  checkItems(value.length);
  spend(value.length * ITEM_COST);
  return value;
}

export function listOf(value: unknown): unknown[] {
  return [...iterate(value)];
}

export function unpack(value: unknown, count: number): unknown[] {
  const items = listOf(value);
  return items.length === count ? items : fail(`expected ${count} values to unpack but got ${items.length}`);
}

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : expected('text', value);
}

export function asInteger(value: unknown): number {
  return isInteger(value) ? Number(value) : expected('an integer', value);
}

export function asNumeric(value: unknown): Numeric {
  return isNumeric(value) ? value : expected('a number', value);
}

/** A missing map is an empty one. */
export function asMap(value: unknown): Mapping {
  if (value === undefined) return {};
  return isMap(value) ? value : expected('a map', value);
}
