import { lookUp } from '../runtime/lookup.js';
import { refuseIfMasked } from '../runtime/masked.js';
import { defined, spend } from '../runtime/run.js';
import { isTrue } from '../runtime/values.js';

export type Reader = (item: unknown) => unknown;

/** Reads a filter's `attribute`, such as 'labels.service' or 0, from an item. Null reads the item itself. */
export function pathReader(attribute: unknown, otherwise: unknown): Reader {
  if (attribute === null) return (item) => item;
  const path =
    typeof attribute === 'string'
      ? attribute.split('.').map((key) => (/^\d+$/.test(key) ? Number(key) : key))
      : [attribute];
  const step = (item: unknown, key: unknown): unknown => {
    const value = lookUp(item, key);
    return value === undefined && otherwise !== null ? otherwise : value;
  };
  return (item) => path.reduce(step, item);
}

export function attributeName(attribute: unknown): string {
  return typeof attribute === 'string' ? `${attribute} of an item` : 'an item';
}

/** The same, but under `strict` every item must have the attribute. */
export function attributeReader(attribute: unknown, otherwise: unknown = null): Reader {
  const read = pathReader(attribute, otherwise);
  const name = attributeName(attribute);
  return (item) => defined(read(item), name);
}

/** Jinja2 sorts, groups and compares items without regard to case unless asked. */
export function keyReader(attribute: unknown, caseSensitive: unknown, otherwise: unknown = null): Reader {
  const read = attributeReader(attribute, otherwise);
  const keepsCase = isTrue(caseSensitive);
  return (item) => {
    const key = read(item);
    refuseIfMasked(key);
    if (keepsCase || typeof key !== 'string') return key;
    spend(key.length);
    return key.toLowerCase();
  };
}
