import { hash } from 'node:crypto';

/** A short key for any JSON value, safe in every database whatever characters the value holds. */
export function keyOf(value: unknown): string {
  return hash('sha256', JSON.stringify(value)).slice(0, 32);
}
