import type { Ended } from './host.js';

/**
 * Whether a run left its incident to people. The status `failed` also covers errors that the pipeline passed over, and
 * those count only from its first side effect on: the action, or the check of it, may be what failed.
 */
export function fellShort({ result: { status, steps }, report }: Pick<Ended, 'result' | 'report'>): boolean {
  if (status !== 'failed') return status === 'escalated';
  if (report.endings.some(({ action }) => action === 'escalate' || action === 'fail')) return true;
  const first = steps.findIndex(({ side_effect, status }) => side_effect && status !== 'skipped');
  return first >= 0 && steps.slice(first).some(({ status }) => status === 'failed');
}
