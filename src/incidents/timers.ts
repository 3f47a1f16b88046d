import { findIncident } from '../store/queries/incidents.js';
import { resolveEndedInSilence } from './alertmanager/ended-in-silence.js';
import { type Change, changeIncident, expiresAt, emit, followUpAt, unattendedAt } from './change-incident.js';
import { isRunDue, startAutomaticRun } from './runs/automatic-run.js';
import type { Service } from './service.js';
import { closeUnresolved } from './stopped-alerts.js';
import { hasOwnTimer, markEscalated, restartEscalationTimer, stopEscalationTimer } from './operations.js';
import { isUnderWay } from './attention.js';
import { holdsBackTimer } from './maintenance/hold.js';

/** Does whatever has fallen due: expiry, `escalate_after_seconds`, a follow-up run. */
export async function fireTimers(service: Service, id: string): Promise<void> {
  if (await reliesOnOldReport(service, id)) await resolveEndedInSilence(service, id);
  // An escalation is stored first, so that its message links to the last run and not to the follow-up.
  if (await changeIncident(service, id, fireNextTimer)) await changeIncident(service, id, fireNextTimer);
}

/** An escalation is due, or a run that a pause has held back, and Alertmanager can say whether the alerts still fire. */
async function reliesOnOldReport({ alertmanager, store, clock, config }: Service, id: string): Promise<boolean> {
  const incident = alertmanager && !alertmanager.isHanging() && (await findIncident(store, { id }));
  if (!incident || incident.source !== 'alertmanager') return false;
  const wasHeldBack = incident.run_started_at === null && followUpAt(incident, config) !== null;
  return wasHeldBack || (unattendedAt(incident) ?? Infinity) <= clock.now();
}

/** Resolves to whether an escalation was due. */
async function fireNextTimer(change: Change): Promise<boolean> {
  const { service, incident, now } = change;
  if (!isUnderWay(incident)) return false;
  if (expiresAt(incident, service.config) <= now) {
    await closeUnresolved(change, 'expired');
  } else if ((unattendedAt(incident) ?? Infinity) <= now) {
    if (await holdsBackTimer(change, 'any')) {
      restartEscalationTimer(change);
      return true;
    }
    stopEscalationTimer(change);
    if (!hasOwnTimer(change) && service.config.budget.daily_cost) {
      if (incident.run_fell_short && !incident.people_called) emit(change, { kind: 'untriaged' });
    } else {
      markEscalated(change);
      emit(change, { kind: 'unattended' });
    }
    return true;
  } else if (isRunDue(change)) {
    emit(change, { kind: 'changed' });
    await startAutomaticRun(change, true);
  }
  return false;
}
