// A mask stands for a value that is not known. It may be carried and printed, but nothing may be decided by it.
import { isMasked, MASK } from '../../../base/masker.js';
import { MaskedError } from '../errors.js';
import { fail, isDeciding } from './run.js';

export function refuseIfMasked(value: unknown): void {
  if (isMaskedText(value) && isDeciding()) {
    fail(`a value that it tests was masked as ${MASK}, so the real one is not known`, MaskedError);
  }
}

// A loop may ask one large map again and again.
const withoutMaskedKeys = new WeakSet<object>();

/** For a key that was not found: a masked one may be it. */
export function refuseMaskedKeys(map: object): void {
  if (!isDeciding() || withoutMaskedKeys.has(map)) return;
  Object.keys(map).forEach(refuseIfMasked);
  withoutMaskedKeys.add(map);
}

/** What was made of a masked value must still show the mask, or it could be tested as if it were known. */
export function keepingMask<T>(source: unknown, result: T): T {
  if (isMaskedText(source) && !isMaskedText(result)) refuseIfMasked(source);
  return result;
}

/** What stands beside a mask is known, so finding a part there needs no guess. Not finding it does. */
export function holdsPart(text: string, part: string): boolean {
  if (!isMasked(text) || !isDeciding()) return text.includes(part);
  if (!text.split(MASK).some((piece) => piece.includes(part))) refuseIfMasked(text);
  return true;
}

function isMaskedText(value: unknown): boolean {
  return typeof value === 'string' && isMasked(value);
}
