import { keyOf } from '../base/hash.js';
import type { Ended } from '../engine/host.js';
import { markDenialTold } from '../store/queries/side-effects.js';
import type { Tx } from '../store/store.js';

/** The run has nothing to tell but limits that people have already been called about. Notes those that are new. */
export async function isRepeatedDenial(
  tx: Tx,
  now: number,
  { result, report }: Omit<Ended, 'state'>,
): Promise<boolean> {
  const urgent = report.endings.filter(({ action }) => action === 'escalate' || action === 'fail');
  let repeats = 0;
  const isNew = new Map<string, boolean>();
  for (const { deniedBy } of urgent) {
    if (!deniedBy?.window) continue;
    const key = keyOf([result.pipeline, deniedBy.window.step, deniedBy.kind]);
    const unlessAfter = now - Math.ceil(deniedBy.window.seconds * 1000);
    if (!isNew.has(key)) isNew.set(key, (await markDenialTold(tx, { key, now, unlessAfter })) > 0);
    if (!isNew.get(key)) repeats++;
  }
  return repeats > 0 && repeats === urgent.length && report.sideEffects.length === 0;
}
