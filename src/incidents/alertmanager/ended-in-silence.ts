// A group that is silenced whole sends no resolve, so tocsin asks before a timer takes its alerts to be firing.
import { matchesAll } from '../../alerts/matchers.js';
import { messageOf } from '../../base/text.js';
import type { StoredAlert } from '../../store/tables.js';
import { allAlertsToAskAbout, questionAboutAll } from '../approvals/firing.js';
import { changeIncident } from '../change-incident.js';
import type { Service } from '../service.js';
import { askAlertmanager, type Findings, type Question } from './ask.js';
import { recordFindings } from './record-findings.js';

/** If Alertmanager cannot say, the alerts go on counting as firing. */
export async function resolveEndedInSilence(service: Service, id: string): Promise<void> {
  const question = await changeIncident(service, id, questionAboutAll);
  const alerts = await endedInSilence(question).catch((error: unknown) => {
    service.log.warn(messageOf(error), { incident: id });
    return [];
  });
  if (alerts.length === 0) return;
  const findings: Findings = new Map(alerts.map(({ key }) => [key, 'gone']));
  await changeIncident(service, id, async (change) =>
    recordFindings(change, { ...question, alerts }, findings, await allAlertsToAskAbout(change)),
  );
}

/** An alert that is missing with no silence to explain it may be firing in another Alertmanager of the same URL. */
async function endedInSilence(question: Question): Promise<StoredAlert[]> {
  const { service, incident, now } = question;
  const findings = await askAlertmanager(question);
  const gone = question.alerts.filter(({ key }) => findings.get(key) === 'gone');
  if (gone.length === 0) return [];
  const silences = (await service.alertmanager?.silencesBetween(incident.last_seen_at, now)) ?? [];
  return gone.filter(({ alert }) => silences.some((matchers) => matchesAll(matchers, alert.labels)));
}
