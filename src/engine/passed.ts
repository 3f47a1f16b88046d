import type { Ended } from './host.js';

/** Whether a scheduled check found all well. One that stopped at a side effect or an approval had wanted to act. */
export function hasPassed({ result, report }: Pick<Ended, 'result' | 'report'>): boolean {
  if (result.status !== 'completed' && result.status !== 'stopped') return false;
  return result.steps.every(({ step, status, kind, side_effect, side_effect_outcome }) => {
    const isStop = status === 'stopped' || report.endings.some((ending) => ending.step === step);
    return !isStop || (kind !== 'approval' && (!side_effect || side_effect_outcome === 'done'));
  });
}

/** It was cancelled before it had sent a side effect or come to an ending of its own, so it has nothing to tell. */
export function wasCalledOff({ result, report }: Pick<Ended, 'result' | 'report'>): boolean {
  return result.status === 'cancelled' && report.endings.length <= 1 && report.sideEffects.length === 0;
}
