import { setTimeout as delay } from 'node:timers/promises';

/** Whether `probe` comes true in time. A fault that meets nothing is no error: it just does not count. */
export async function comesTrue(probe, withinMs = 5000) {
  for (const deadline = performance.now() + withinMs; !probe(); await delay(50)) {
    if (performance.now() > deadline) return false;
  }
  return true;
}

/** Keeps up a fault for `ms`, and for a while longer if `victims` has not risen by then. Resolves to whether it has. */
export async function spell({ begin, ms, end, victims }) {
  const before = victims();
  await begin();
  await delay(ms);
  const hasHit = await comesTrue(() => victims() > before);
  await end();
  return hasHit;
}
