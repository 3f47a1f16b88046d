export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An own property, so that a label named `constructor` is missing until someone sets it. */
export function own<T>(record: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/**
 * `{ ...base, ...more }`, for code that runs at every step. On Node 20 a literal that begins with a spread and adds a key
 * gets a new hidden class each time, which takes ten times as long and slows all that reads it.
 */
export function extended<Base extends object, More extends object>(base: Base, more: More): Base & More {
  return { __proto__: Object.prototype, ...base, ...more };
}

type ChangeText = (text: string) => string;

/** A copy with every value changed, and every key if asked. A key named `__proto__` stays a key. */
export function mapValues<T, U>(
  record: Readonly<Record<string, T>>,
  change: (value: T, key: string) => U,
  changeKey?: ChangeText,
): Record<string, U> {
  const copy: Record<string, U> = {};
  for (const key of Object.keys(record)) {
    const name = changeKey?.(key) ?? key;
    const value = change(record[key] as T, key);
    if (name !== '__proto__') copy[name] = value;
    else Object.defineProperty(copy, name, { value, enumerable: true, writable: true, configurable: true });
  }
  return copy;
}

/** A copy with only the values that pass. A key named `__proto__` stays a key. */
export function filterValues<T>(
  record: Readonly<Record<string, T>>,
  keep: (value: T, key: string) => boolean,
): Record<string, T> {
  return Object.fromEntries(Object.entries(record).filter(([key, value]) => keep(value, key)));
}

/** A copy of JSON-like data with every string value changed, and every key if asked. A field's text comes with its key. */
export function mapStrings<T>(value: T, change: (text: string, key?: string) => string, changeKey?: ChangeText): T {
  const mapItem = (item: unknown): unknown => mapField(item);
  const mapField = (item: unknown, key?: string): unknown => {
    if (typeof item === 'string') return change(item, key);
    if (Array.isArray(item)) return item.map(mapItem);
    return isRecord(item) ? mapValues(item, mapField, changeKey) : item;
  };
  return mapField(value) as T;
}

/** JSON-like data and every value in it, at any depth. */
export function partsOf(value: unknown): unknown[] {
  const parts = [value];
  for (const part of parts) {
    if (typeof part === 'object' && part !== null) for (const inner of Object.values(part)) parts.push(inner);
  }
  return parts;
}

export function toList<T>(value: T | T[]): T[] {
  return Array.isArray(value) ? value : [value];
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.get(key)?.push(item) === undefined) groups.set(key, [item]);
  }
  return groups;
}
