import type { Labels } from './alert.js';

const SEPARATOR = Buffer.of(0xff);

/** Alertmanager's own fingerprint (64-bit FNV-1a), for alerts that arrive without one. */
export function fingerprintOf(labels: Labels): string {
  const pairs = Object.entries(labels)
    .filter(([, value]) => value !== '')
    .map(([name, value]) => [Buffer.from(name), Buffer.from(value)] as const)
    .sort(([a], [b]) => Buffer.compare(a, b));
  return fnv1a64(Buffer.concat(pairs.flatMap(([name, value]) => [name, SEPARATOR, value, SEPARATOR])));
}

/** In two halves, since BigInt would take seconds over a large body. The prime is 2^40 + 0x1b3. */
function fnv1a64(bytes: Buffer): string {
  let [high, low] = [0xcbf29ce4, 0x84222325];
  for (const byte of bytes) {
    const mixed = (low ^ byte) >>> 0;
    const product = mixed * 0x1b3;
    high = (Math.imul(high, 0x1b3) + (mixed << 8) + Math.floor(product / 2 ** 32)) >>> 0;
    low = product >>> 0;
  }
  return [high, low].map((half) => half.toString(16).padStart(8, '0')).join('');
}
