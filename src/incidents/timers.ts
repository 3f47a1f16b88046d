import { type Change, expiresAt, emit, unattendedAt } from './change-incident.js';
import { firingKeys, markUnreported } from '../store/queries/incidents.js';
import { runIfDue } from './runs/automatic-run.js';
import { close } from './lifecycle.js';

/** Does whatever has fallen due: expiry, `escalate_after_seconds`, a follow-up run. */
export async function fireTimers(change: Change): Promise<void> {
  const { service, tx, incident, now } = change;
  incident.due_at = null;
  if (incident.status !== 'open') return;
  if (expiresAt(incident, service.config) <= now) {
    const keys = (await firingKeys(tx, { incident: incident.id })).map(({ key }) => key);
    await markUnreported(tx, { incident: incident.id, keys });
    return close(change, 'expired');
  }
  if ((unattendedAt(incident) ?? Infinity) <= now) {
    incident.escalate_at = null;
    incident.escalated_unattended = 1;
    await emit(change, { kind: 'unattended' });
  }
  await runIfDue(change, null);
}
