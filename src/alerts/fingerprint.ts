import type { Labels } from './alert.js';

const FNV_OFFSET = 0xcbf29ce484222325n;
const FNV_PRIME = 0x100000001b3n;
const SEPARATOR = Buffer.of(0xff);

/** Alertmanager's own fingerprint (64-bit FNV-1a), for alerts that arrive without one. */
export function fingerprintOf(labels: Labels): string {
  const pairs = Object.entries(labels)
    .filter(([, value]) => value !== '')
    .map(([name, value]) => [Buffer.from(name), Buffer.from(value)] as const)
    .sort(([a], [b]) => Buffer.compare(a, b));
  let hash = FNV_OFFSET;
  for (const byte of Buffer.concat(pairs.flatMap(([name, value]) => [name, SEPARATOR, value, SEPARATOR]))) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * FNV_PRIME);
  }
  return hash.toString(16).padStart(16, '0');
}
