// What follows for an open incident when some of its alerts stop firing, or are no longer reported.
import type { Alert } from '../alerts/alert.js';
import { mostSevereFirst } from '../alerts/severity.js';
import { withdrawForStoppedAlerts } from './approvals/settle.js';
import { cancelRun, promoteRun, unfinishedRuns } from './runs/control.js';
import { type Change, emit } from './change-incident.js';
import { firingAlerts, anyUnreported, firingKeys, markUnreported } from '../store/queries/incidents.js';
import { markClosed, setHeadline, setUnreported } from './operations.js';
import { isLead } from './lead-alert.js';

export async function close(change: Change, status: 'resolved' | 'expired' | 'closed'): Promise<void> {
  markClosed(change, status);
  const cancellation = { reason: `the incident ${status === 'closed' ? 'was closed by hand' : status}`, soft: true };
  for (const run of await unfinishedRuns(change)) await cancelRun(change, run, cancellation);
  await withdrawForStoppedAlerts(change);
  emit(change, { kind: 'closed' });
}

/** No sender has said that its alerts are over, so none of them is stored as resolved. */
export async function closeUnresolved(change: Change, status: 'expired' | 'closed'): Promise<void> {
  const { tx, incident } = change;
  const keys = (await firingKeys(tx, { incident: incident.id })).map(({ key }) => key);
  await markUnreported(tx, { incident: incident.id, keys });
  await close(change, status);
}

/** Nothing is known to fire. Only a resolve means recovered, so one alert that is merely missing keeps it open. */
export async function closeIfRecovered(change: Change): Promise<boolean> {
  const { tx, incident } = change;
  if (!(await anyUnreported(tx, { incident: incident.id }))) {
    await close(change, 'resolved');
    return true;
  }
  if (!incident.unreported) {
    setUnreported(change, true);
    emit(change, { kind: 'unreported' });
  }
  return false;
}

export async function followStoppedAlerts(change: Change): Promise<void> {
  await withdrawForStoppedAlerts(change);
  // A card headed by an alert that has stopped, or by a lesser one, would send its reader to the wrong service.
  const { tx, incident } = change;
  const firing = await firingAlerts(tx, incident.id);
  const heads = firing.some((row) => isLead(incident, row));
  if (heads && firing.every(({ rank }) => rank >= incident.rank)) return;
  const [lead] = mostSevereFirst(firing.map(({ alert }) => alert));
  if (lead) await changeLeadAlert(change, lead);
}

/** Alertmanager's API says that some alerts are gone. `fired` is whether any of them had counted as firing. */
export async function noteGone(change: Change, fired: boolean): Promise<void> {
  const { tx, incident } = change;
  // Otherwise something else fires, if only beyond the end of a truncated body.
  const mayBeOver = incident.unreported || (fired && (await firingKeys(tx, { incident: incident.id })).length === 0);
  if (mayBeOver && (await closeIfRecovered(change))) return;
  await followStoppedAlerts(change);
  emit(change, { kind: 'changed' });
}

export async function changeLeadAlert(change: Change, lead: Alert): Promise<void> {
  const { rank } = change.incident;
  setHeadline(change, lead);
  if (change.incident.rank < rank) await promoteRun(change);
}
