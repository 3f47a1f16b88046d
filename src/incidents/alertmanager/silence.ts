import { type Alert, commonLabels, type Labels } from '../../alerts/alert.js';
import { MASK } from '../../base/masker.js';
import { escapeRegExp, isoTime, messageOf, plural, utcMinute } from '../../base/text.js';
import { CallError } from '../../engine/executor.js';
import type { Alertmanager, Silence } from './client.js';
import { amendAudit } from '../audit/audited.js';
import { type Change, changeIncident, emit } from '../change-incident.js';
import { authorize, type Person } from '../people.js';
import { Refusal } from '../refusal.js';
import type { Service } from '../service.js';
import { firingAlerts } from '../../store/queries/incidents.js';
import { requireOpen } from '../actions.js';
import { markSilenced, setSilenceRequest } from '../operations.js';

const SILENCE_MS = 3_600_000;
/** Longer than the requests of one click can take. After it, their process has died. */
const CLAIM_MS = 20_000;
/** As `silence_asked_at`: a claim that has run out, so the next click first asks what came of it. */
const UNSURE = 0;

interface SilenceRequest {
  alertmanager: Alertmanager;
  alerts: Alert[];
  at: number;
  /** An earlier request may have made a silence. */
  isRetry: boolean;
}

/** Silences the incident's firing alerts in Alertmanager for an hour, and nothing that differs from all of them. */
export async function silence(service: Service, incidentId: string, person: Person): Promise<void> {
  await authorize(service, person, 'silence', incidentId);
  amendAudit(service, { outcome: 'begun' });
  const { alertmanager, alerts, at, isRetry } = await changeIncident(service, incidentId, claim);
  try {
    if (!isRetry || !(await areSilenced(alertmanager, alerts).catch(() => false))) {
      await alertmanager.addSilence({
        matchers: matchersFor(alerts),
        startsAt: isoTime(at),
        endsAt: isoTime(at + SILENCE_MS),
        createdBy: person.id,
        comment: `Silenced from tocsin, incident ${incidentId}`,
      });
    }
  } catch (error) {
    const isSure = !isRetry && error instanceof CallError && error.failure.notSent;
    await changeIncident(service, incidentId, (change) => {
      if (change.incident.silence_asked_at === at) setSilenceRequest(change, isSure ? null : UNSURE);
    });
    throw new Refusal('upstream', service.masker.text(`Alertmanager did not take the silence: ${messageOf(error)}`));
  }
  amendAudit(service, { outcome: 'done', details: { matchers: matchersFor(alerts), until: isoTime(at + SILENCE_MS) } });
  await changeIncident(service, incidentId, (change) => {
    // An alert that has joined meanwhile is not covered.
    if (change.incident.silence_asked_at === at) {
      setSilenceRequest(change, null);
      markSilenced(change, at + SILENCE_MS);
    }
    const detail = `${plural(alerts.length, 'alert')} for an hour`;
    emit(change, { kind: 'acted', by: person.id, did: 'silenced', detail });
  });
}

/** Alertmanager makes a second silence for a second request, so only one click, on any replica, may send one. */
async function claim(change: Change): Promise<SilenceRequest> {
  const { tx, incident, now } = change;
  const { alertmanager } = change.service;
  const { id, source, silenced_until: until, silence_asked_at: asked } = incident;
  requireOpen(incident);
  if (!alertmanager) throw new Refusal('conflict', 'set alertmanager.url to silence alerts');
  if (source !== 'alertmanager') throw new Refusal('conflict', 'these alerts did not come from Alertmanager');
  if (until !== null && until > now) throw new Refusal('conflict', `it is silenced already, until ${utcMinute(until)}`);
  if (asked !== null && Math.abs(now - asked) < CLAIM_MS) throw new Refusal('conflict', 'it is being silenced already');
  const alerts = (await firingAlerts(tx, id)).map(({ alert }) => alert);
  if (alerts.length === 0) throw new Refusal('conflict', 'none of its alerts fires');
  if (alerts.some(({ labels }) => Object.values(labels).some((value) => value.includes(MASK)))) {
    throw new Refusal('conflict', 'some of its labels are redacted, so silence it in Alertmanager itself');
  }
  setSilenceRequest(change, now);
  return { alertmanager, alerts, at: now, isRetry: asked !== null };
}

/** True if all that Alertmanager holds of them are. Null if it holds none. Rejects if it cannot say. */
export async function areSilenced(alertmanager: Alertmanager, alerts: Alert[]): Promise<boolean | null> {
  const active = await alertmanager.activeAlerts(commonLabels(alerts));
  const held = alerts.filter(({ fingerprint }) => active.fingerprints.has(fingerprint));
  return held.length > 0 ? held.every(({ fingerprint }) => active.silenced.has(fingerprint)) : null;
}

/** The shared labels alone would also hide the next service to fail, so each other label lists the values seen. */
function matchersFor(alerts: { labels: Labels }[]): Silence['matchers'] {
  const shared = new Map(Object.entries(commonLabels(alerts)));
  const maps = alerts.map(({ labels }) => new Map(Object.entries(labels)));
  const names = new Set(maps.flatMap((labels) => [...labels.keys()]));
  return [...names].map((name) => {
    const value = shared.get(name);
    if (value !== undefined) return { name, value, isRegex: false };
    const values = new Set(maps.map((labels) => escapeRegExp(labels.get(name) ?? '')));
    return { name, value: [...values].join('|'), isRegex: true };
  });
}
