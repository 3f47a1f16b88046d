export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An own property, so that a label named `constructor` is missing until someone sets it. */
export function own<T>(record: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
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
    const [name, value] = [changeKey?.(key) ?? key, change(record[key] as T, key)];
    if (name !== '__proto__') copy[name] = value;
    else Object.defineProperty(copy, name, { value, enumerable: true, writable: true, configurable: true });
  }
  return copy;
}

/** A copy with only the values that pass. A key named `__proto__` stays a key. */
export function filterValues<T>(record: Readonly<Record<string, T>>, keep: (value: T) => boolean): Record<string, T> {
  return Object.fromEntries(Object.entries(record).filter(([, value]) => keep(value)));
}

/** A copy of JSON-like data with every string value changed, and every key if asked. */
export function mapStrings<T>(value: T, change: ChangeText, changeKey?: ChangeText): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => mapStrings(item, change, changeKey)) as T;
  return isRecord(value) ? (mapValues(value, (item) => mapStrings(item, change, changeKey), changeKey) as T) : value;
}

export function toList<T>(value: T | T[]): T[] {
  return Array.isArray(value) ? value : [value];
}

export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.get(key)?.push(item) === undefined) groups.set(key, [item]);
  }
  return groups;
}
