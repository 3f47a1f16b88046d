// The shape of entries as they are written, before anything in them is judged.
import type { Value } from '../../base/yaml/index.js';
import { entrySchemas, type Kind } from '../schema.js';

export interface WrittenEntry {
  place: Value;
  kind: Kind | 'step' | 'use';
  /** Those inside its block and beside it, but for its lists of entries. */
  keys: Map<string, Value>;
  inner: WrittenEntry[];
}

const LISTS = ['steps', 'then', 'else', 'default'];

export function layoutOf(list: Value): WrittenEntry[] {
  return list.list().map((place) => {
    const keys = new Map(place.fields);
    const block = [...keys].find(([key, field]) => Object.hasOwn(entrySchemas, key) && field.fields);
    if (keys.has('use')) return { place, kind: 'use', keys, inner: [] };
    if (!block || keys.has('executor')) return { place, kind: 'step', keys, inner: [] };
    for (const [key, field] of block[1].fields ?? []) keys.set(key, field);
    const lists = [...LISTS.flatMap((key) => keys.get(key) ?? []), ...(keys.get('cases')?.fields?.values() ?? [])];
    for (const key of [block[0], 'cases', ...LISTS]) keys.delete(key);
    return { place, kind: block[0] as Kind, keys, inner: lists.sort((a, b) => a.order - b.order).flatMap(layoutOf) };
  });
}

export function atAnyDepth(entries: readonly WrittenEntry[]): WrittenEntry[] {
  return entries.flatMap((entry) => [entry, ...atAnyDepth(entry.inner)]);
}

/** A name as it was spelled, even if YAML reads it as a number. */
export function textOf(place: Value | undefined): string | undefined {
  return place?.isScalar && place.isSet ? (place.spelling ?? String(place.scalar)) : undefined;
}
