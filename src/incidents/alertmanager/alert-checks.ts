// Asks Alertmanager's API what no body says: which alerts are its own, and what became of doubted and silenced ones.
import { repeat } from '../../base/repeat.js';
import { messageOf } from '../../base/text.js';
import { askAlertmanager, type Question } from './ask.js';
import { isKnownSilenced } from '../attention.js';
import { type Change, changeIncident } from '../change-incident.js';
import type { Service } from '../service.js';
import { alertsToCheck, firingAlerts, incidentsToCheck } from '../../store/queries/incidents.js';
import type { StoredAlert } from '../../store/tables.js';
import { recordFindings } from './record-findings.js';
import { scheduleAlertCheck } from '../operations.js';

const BATCH = 20;
const POLL_MS = 1000;
const SHORTEST_GAP_MS = 2000;
const LONGEST_GAP_MS = 60_000;

/** One question at a time, so that the one asked before a side effect never waits behind these. */
export async function checkAlerts(service: Service, signal: AbortSignal): Promise<void> {
  const { alertmanager, clock, store, log, wakeUps } = service;
  if (!alertmanager) return;
  let lastProblem: string | null = null;
  const onError = (error: unknown): void => {
    const problem = messageOf(error);
    if (problem !== lastProblem) log.warn(`checking alerts failed, and will be tried again: ${problem}`);
    lastProblem = problem;
  };
  await repeat({ clock, everyMs: POLL_MS, signal, wakeUp: wakeUps.alertChecks, onError }, async () => {
    const due = await incidentsToCheck(store, { now: clock.now(), limit: BATCH });
    for (const { id } of due) {
      const asked = !signal.aborted && (await changeIncident(service, id, claimCheck));
      const findings = asked && (await askAlertmanager(asked).catch(onError));
      if (!findings) continue;
      lastProblem = null;
      await changeIncident(service, id, async (change) =>
        recordFindings(change, asked, findings, await unsettledAlerts(change)),
      );
    }
    return due.length > 0;
  });
}

/** Sets the next check before this one is made, which keeps other replicas off it and spaces out failures. */
async function claimCheck(change: Change): Promise<Question | null> {
  const { incident, now } = change;
  if (incident.check_at === null || incident.check_at > now) return null;
  const alerts = incident.status === 'open' ? await unsettledAlerts(change) : [];
  const gap = Math.min(LONGEST_GAP_MS, Math.max(SHORTEST_GAP_MS, (now - incident.last_seen_at) / 10));
  scheduleAlertCheck(change, alerts.length > 0 ? now + gap : null);
  return alerts.length > 0 ? { ...change, alerts } : null;
}

/** A group that is silenced whole sends no body, not even its resolve, so then all that fires is in question. */
async function unsettledAlerts({ tx, incident }: Change): Promise<StoredAlert[]> {
  const alerts = await alertsToCheck(tx, { incident: incident.id });
  if (!isKnownSilenced(incident)) return alerts;
  const firing = (await firingAlerts(tx, incident.id)).filter(({ is_foreign }) => !is_foreign);
  return [...firing, ...alerts.filter(({ status }) => status !== 'firing')];
}
