import { hasLabels, type Labels } from '../../alerts/alert.js';
import { truncate } from '../../base/text.js';
import type { Intent, IntentDecision } from '../../engine/host.js';
import type { Change } from '../../incidents/change-incident.js';
import { holdAlerts, pausesOf, stopBegunRuns } from '../../incidents/maintenance/hold.js';
import { coversNamed } from '../../incidents/maintenance/pauses.js';
import { isPaused } from '../../incidents/pause.js';
import { presentAlerts } from '../../store/queries/incidents.js';
import type { Run, StoredAlert } from '../../store/tables.js';

/** Null unless a pause covers the run, an alert with any of the `bound` labels, or something that the side effect names. */
export async function judgePauses(
  change: Change,
  run: Run,
  intent: Intent,
  bound: Labels[],
): Promise<IntentDecision | null> {
  // A side effect that has not begun waits for the resume, but a call under way cannot.
  if (!intent.limits && (await isPaused(change.tx))) return 'all_paused';
  // Another replica may have stored one since the last poll.
  await change.service.pauses.refresh(change.tx);
  const pauses = pausesOf(change);
  if (pauses.length === 0) return null;
  const isBound = ({ alert }: StoredAlert): boolean => bound.some((labels) => hasLabels(alert, labels));
  const hold = await holdAlerts(change, pauses);
  if (!hold?.held.some(isBound)) {
    // A service under maintenance makes its callers alert, and their runs then find it at fault.
    const names = intent.names();
    const own = (hold?.free ?? (await presentAlerts(change.tx, change.incident.id))).filter(isBound);
    const named = pauses.find((pause) => own.some(({ alert }) => coversNamed(pause, alert.labels, names)));
    if (!named) return null;
    return {
      kind: 'names_paused',
      detail: truncate(change.service.masker.text(named.matchers.join(', ')), 200),
    };
  }
  // A stopped run's alerts are triaged again. In the other cases something is left undone, so people are called.
  return (await stopBegunRuns(change)).includes(run.id) && !intent.isUndo ? 'paused' : 'touches_paused';
}
