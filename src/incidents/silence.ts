import { commonLabels, type Labels } from '../alerts/alert.js';
import { MASK } from '../base/masker.js';
import { escapeRegExp, isoTime, messageOf, plural } from '../base/text.js';
import type { Silence } from '../service/alertmanager.js';
import { changeIncident, tell } from '../service/change-incident.js';
import type { Person } from '../service/people.js';
import { found, Refusal } from '../service/refusal.js';
import type { Service } from '../service/service.js';
import { alertsWithStatus, findIncident } from '../store/incidents.js';
import { requireOpen } from './actions.js';

const SILENCE_MS = 3_600_000;

/** Alertmanager makes a second silence for a second request, so a double click must not send one. */
const underWay = new Set<string>();

/** Silences the incident's firing alerts in Alertmanager for an hour, and nothing that differs from all of them. */
export async function silence(service: Service, incidentId: string, person: Person): Promise<void> {
  const { alertmanager } = service;
  const incident = found(await findIncident(service.store, { id: incidentId }), `incident ${incidentId}`);
  requireOpen(incident);
  if (!alertmanager) throw new Refusal('conflict', 'set alertmanager.url to silence alerts');
  if (incident.source !== 'alertmanager') throw new Refusal('conflict', 'these alerts did not come from Alertmanager');
  const stored = await alertsWithStatus(service.store, { incident: incidentId, status: 'firing' });
  const alerts = stored.map(({ alert }) => alert);
  if (alerts.length === 0) throw new Refusal('conflict', 'none of its alerts fires');
  if (alerts.some(({ labels }) => Object.values(labels).some((value) => value.includes(MASK)))) {
    throw new Refusal('conflict', 'some of its labels are redacted, so silence it in Alertmanager itself');
  }
  if (underWay.has(incidentId)) throw new Refusal('conflict', 'it is being silenced already');

  const now = service.clock.now();
  const json = {
    matchers: matchersFor(alerts),
    startsAt: isoTime(now),
    endsAt: isoTime(now + SILENCE_MS),
    createdBy: person.id,
    comment: `Silenced from tocsin, incident ${incidentId}`,
  };
  underWay.add(incidentId);
  try {
    await alertmanager.addSilence(json);
  } catch (error) {
    throw new Refusal('upstream', service.masker.text(`Alertmanager did not take the silence: ${messageOf(error)}`));
  } finally {
    underWay.delete(incidentId);
  }
  const detail = `${plural(alerts.length, 'alert')} for an hour`;
  await changeIncident(service, incidentId, (change) =>
    tell(change, { kind: 'acted', by: person.id, did: 'silenced', detail }),
  );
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
