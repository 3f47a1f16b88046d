// What a card says of its incident's alerts.
import { commonLabels } from '../../../alerts/alert.js';
import { describeAlert } from '../../../alerts/describe.js';
import { brief, labelText, type Line } from '../../../base/lines.js';
import { plural } from '../../../base/text.js';
import { isLead } from '../../../incidents/lead-alert.js';
import type { AlertCount } from '../../../store/queries/alert-counts.js';
import type { Incident, StoredAlert } from '../../../store/tables.js';
import { alertStatusWords, titleLabels, titleOf } from '../../text/incidents.js';

const ALERTS_SHOWN = 4;

export type Listed = Pick<StoredAlert, 'status' | 'alert'>;

/** What all of the alerts say is said once, and the rest beside each. */
export function alertLines(incident: Incident, alerts: Listed[], counts: AlertCount[]): Line[] {
  const total = counts.reduce((sum, { count }) => sum + count, 0);
  const shown = alerts.slice(0, ALERTS_SHOWN).map((listed) => ({ ...listed, ...describeAlert(listed.alert) }));
  // The stored alert has the latest figures.
  const lead = shown.find((each) => isLead(incident, each));
  const { summary, details = [] } = lead ?? incident.headline;
  // In a large group the lead may be none of those read, and then has no line of its own.
  const sharedDetails = details.filter((detail) => !lead || shown.every((each) => each.details.includes(detail)));
  // Only some alerts were read, and the labels that they share may not hold for the rest.
  const shared = total > alerts.length ? {} : commonLabels(alerts.map(({ alert }) => alert));
  const lines: Line[] = [
    summary === incident.headline.title ? '' : brief(summary, 600),
    ...sharedDetails,
    labelText(shared, titleLabels(incident), 300),
  ].flatMap((text) => (text ? [[text]] : []));
  if (total === 1 && alerts[0]?.status !== 'unreported') return lines;

  const words = alertStatusWords(incident);
  const isCut = counts.some((each) => each.isCut);
  const tally = counts.map((each) => `${each.isCut ? 'over ' : ''}${each.count} ${words[each.status]}`);
  lines.push([`${isCut ? 'Over ' : ''}${plural(total, 'alert')}: ${tally.join(', ')}`]);
  for (const { alert, status, ...said } of total > 1 ? shown : []) {
    const where = labelText(alert.labels, { ...titleLabels(incident), ...shared }, 160) || titleOf(incident);
    const own = [said.summary, ...said.details].filter(
      (text) => ![summary, alert.labels.alertname, ...sharedDetails].includes(text),
    );
    lines.push([`• ${where}`, status === 'firing' ? '' : ` (${words[status]})`]);
    if (own.length > 0) lines.push([`    ${brief(own.join(' · '), 400)}`]);
  }
  return total > ALERTS_SHOWN ? [...lines, [`… and ${isCut ? 'many' : total - ALERTS_SHOWN} more`]] : lines;
}
