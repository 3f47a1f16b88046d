import { oneLine } from '../../base/text.js';
import { isRecord, toList } from '../../base/values.js';
import type { Wording } from './schema.js';

function rulesOf(wording: Wording): { contains?: string[]; lacks?: string[]; equals?: string } {
  return typeof wording === 'string' || Array.isArray(wording) ? { contains: toList(wording) } : wording;
}

/** The rules that the texts break. One text must meet `contains` and `equals`, and none may have what it `lacks`. */
export function unmetWording(wording: Wording, given: readonly string[]): string[] {
  const { contains = [], lacks = [], equals } = rulesOf(wording);
  // YAML folds long lines and templates leave blank ones, so spacing does not count.
  const texts = given.map(oneLine);
  const unmetIn = (text: string | null): string[] => [
    ...(equals === undefined || text === oneLine(equals) ? [] : [`exactly ${JSON.stringify(equals)}`]),
    ...contains.filter((piece) => !text?.includes(oneLine(piece))).map((piece) => `with ${JSON.stringify(piece)}`),
  ];
  const [nearest = unmetIn(null)] = texts.map(unmetIn).sort((a, b) => a.length - b.length);
  const unwanted = lacks.filter((piece) => texts.length === 0 || texts.some((text) => text.includes(oneLine(piece))));
  return [...nearest, ...unwanted.map((piece) => `without ${JSON.stringify(piece)}`)];
}

/** A map needs only the keys that are expected; all else must be equal. */
export function holdsAll(actual: unknown, expected: unknown): boolean {
  if (Array.isArray(expected)) {
    const isAsLong = Array.isArray(actual) && actual.length === expected.length;
    return isAsLong && expected.every((item, index) => holdsAll(actual[index], item));
  }
  if (!isRecord(expected)) return actual === expected;
  const entries = Object.entries(expected);
  return (
    isRecord(actual) && entries.every(([key, value]) => Object.hasOwn(actual, key) && holdsAll(actual[key], value))
  );
}
