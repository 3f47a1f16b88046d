import { hasLabels, type Labels } from '../../alerts/alert.js';
import type { Intent, IntentDecision } from '../../engine/host.js';
import type { Change } from '../../incidents/change-incident.js';
import { holdAlerts, stopBegunRuns } from '../../incidents/maintenance/hold.js';
import type { Run } from '../../store/tables.js';

/** Null unless a pause covers an alert with any of the `bound` labels. */
export async function judgePauses(
  change: Change,
  run: Run,
  { isUndo }: Intent,
  bound: Labels[],
): Promise<IntentDecision | null> {
  // Another replica may have stored one since the last poll.
  await change.service.pauses.refresh(change.tx);
  const hold = await holdAlerts(change);
  if (!hold?.held.some(({ alert }) => bound.some((labels) => hasLabels(alert, labels)))) return null;
  // A stopped run's alerts are triaged again. In the other cases something is left undone, so people are called.
  return (await stopBegunRuns(change)).includes(run.id) && !isUndo ? 'paused' : 'touches_paused';
}
