// `escalate_critical_after_seconds`: whatever its pipeline did, somebody is called to a critical alert that still fires.
import { CRITICAL } from '../alerts/severity.js';
import { isCriticalAndUnattended } from './attention.js';
import { type Change, changeIncident, emit } from './change-incident.js';
import type { Service } from './service.js';
import { firingAlerts, criticalIncidents } from '../store/queries/incidents.js';
import { findOutage } from '../store/queries/outages.js';
import { findRun } from '../store/queries/runs.js';
import type { Incident } from '../store/tables.js';
import { resolveEndedInSilence } from './alertmanager/ended-in-silence.js';
import { areSilenced } from './alertmanager/silence.js';
import { fireTimers } from './timers.js';
import { markEscalated, markSilenced, resetAttention, restartCriticalTimer, setPeopleCalled } from './operations.js';
import { holdAlerts, holdsBackTimer } from './maintenance/hold.js';
import { isPaused } from './pause.js';

/** Takes up to `limit` incidents, and resolves to whether more may be due. */
export async function escalateCritical(service: Service, limit: number): Promise<boolean> {
  const { store, clock, config } = service;
  const waitMs = config.incidents.escalate_critical_after_seconds * 1000;
  const due = waitMs > 0 ? await criticalIncidents(store, { since: clock.now() - waitMs, limit }) : [];
  await Promise.all(
    due.map(async (incident) => {
      const silenced = await askIfSilenced(service, incident);
      // It may have expired, or be due its pipeline's own escalation.
      await fireTimers(service, incident.id);
      await changeIncident(service, incident.id, async (change) => {
        const { critical_since, page_round } = change.incident;
        const isSame = critical_since === incident.critical_since && page_round === incident.page_round;
        // The list was read by a clock that may not have followed another replica's step yet.
        const isDue = critical_since !== null && critical_since + waitMs <= change.now;
        if (isSame && isDue && isCriticalAndUnattended(change.incident)) await escalateUnlessSilenced(change, silenced);
      });
    }),
  );
  return due.length === limit;
}

/** A silence that is made in Alertmanager itself sends no webhook. */
async function askIfSilenced(service: Service, { id, source }: Incident): Promise<boolean | null> {
  if (!service.alertmanager || service.alertmanager.isHanging() || source !== 'alertmanager') return null;
  const firing = await firingAlerts(service.store, id);
  const critical = firing.filter(({ rank }) => rank === CRITICAL).map(({ alert }) => alert);
  const silenced = await areSilenced(service.alertmanager, critical).catch(() => 'unknown' as const);
  if (silenced === null) await resolveEndedInSilence(service, id);
  return silenced === 'unknown' ? null : silenced;
}

async function escalateUnlessSilenced(change: Change, silenced: boolean | null): Promise<void> {
  const { tx, incident, now } = change;
  if (await holdsBackTimer(change, 'critical')) return restartCriticalTimer(change);
  if (silenced) markSilenced(change, now);
  const until = incident.silenced_until ?? 0;
  // An alert that ends while silenced sends no resolve, so it takes word from Alertmanager to know that it still fires.
  if (until > now || (silenced !== false && until > incident.last_seen_at) || silenced)
    return restartCriticalTimer(change);
  if (await mayHavePagedForLess(change)) resetAttention(change);
  markEscalated(change);
  // It is sent once, even where it can reach only the log.
  setPeopleCalled(change, true);
  const run = incident.run_id ? await findRun(tx, { id: incident.run_id }) : undefined;
  emit(change, { kind: 'critical_unattended', run, isPaused: await isPaused(tx) });
}

/** While a pause holds its critical alerts, pages are about the others, and a pager does not ring twice for one key. */
async function mayHavePagedForLess(change: Change): Promise<boolean> {
  const hold = await holdAlerts(change);
  if (!hold || hold.free.some(({ rank }) => rank === CRITICAL)) return false;
  const { run_id, audience } = change.incident;
  // An outage of several incidents goes by the rank of its pages, and a new key for each would ring for each.
  const outage = audience.outage ? await findOutage(change.tx, { id: audience.outage }) : undefined;
  return (hold.free.length > 0 || run_id !== null) && (outage?.size ?? 1) === 1;
}
