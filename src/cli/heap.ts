// How much garbage the service lets pile up between full collections.
import { getHeapStatistics, setFlagsFromString } from 'node:v8';

/** In percent of the live heap. Left alone, V8 lets a storm's garbage grow to four times that, and saves no time by it. */
const GROWTH = { usual: 100, withLargeInput: 15 };
/** Of buffers, live or not yet collected. A storm of ordinary alerts and answers stays below it. */
const LARGE_INPUT_BYTES = 16 * 1024 * 1024;
const LARGE_INPUT_LASTS_MS = 10_000;
const LOOK_EVERY_MS = 200;

/**
 * Large input arrives in pieces, which are old by the time the last has come, so only a full collection frees them. A heap
 * of long texts is quick to collect. A storm's many small objects are not: collecting as often would slow it by a fifth.
 */
export function limitGarbage(): void {
  const allow = (percent: number): void => setFlagsFromString(`--heap-growing-percent=${percent}`);
  allow(GROWTH.usual);
  // A run's objects outlive one collection, which V8 takes as a sign to make all later ones in the costly old heap.
  setFlagsFromString('--no-allocation-site-pretenuring');
  let easing: NodeJS.Timeout | undefined;
  setInterval(() => {
    if (getHeapStatistics().external_memory < LARGE_INPUT_BYTES) return;
    allow(GROWTH.withLargeInput);
    clearTimeout(easing);
    easing = setTimeout(allow, LARGE_INPUT_LASTS_MS, GROWTH.usual).unref();
  }, LOOK_EVERY_MS).unref();
}
