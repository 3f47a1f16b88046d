export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An own property, so that a label named `constructor` is missing until someone sets it. */
export function own<T>(record: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/** `fromEntries` defines properties, so a key named `__proto__` stays a key. */
export function mapValues<T, U>(
  record: Readonly<Record<string, T>>,
  change: (value: T, key: string) => U,
): Record<string, U> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}

type ChangeText = (text: string) => string;

/** A copy of JSON-like data with every string value changed, and every key if asked. */
export function mapStrings<T>(value: T, change: ChangeText, changeKey?: ChangeText): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => mapStrings(item, change, changeKey)) as T;
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [changeKey?.(key) ?? key, mapStrings(item, change, changeKey)]),
  ) as T;
}

export function toList<T>(value: T | T[]): T[] {
  return Array.isArray(value) ? value : [value];
}
