import type { Ended } from './host.js';

/** Whether a scheduled check found all well. One that stopped at a side effect or an approval had wanted to act. */
export function hasPassed({ result, report }: Pick<Ended, 'result' | 'report'>): boolean {
  if (result.status !== 'completed' && result.status !== 'stopped') return false;
  return result.steps.every(({ step, status, kind, side_effect, side_effect_outcome }) => {
    const isStop = status === 'stopped' || report.endings.some((ending) => ending.step === step);
    return !isStop || (kind !== 'approval' && (!side_effect || side_effect_outcome === 'done'));
  });
}
