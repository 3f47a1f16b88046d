import type { Alert } from '../../../alerts/alert.js';
import { describeAlert } from '../../../alerts/describe.js';
import { brief, labelText } from '../../../base/lines.js';
import type { Masker } from '../../../base/masker.js';
import { shownAlert } from '../../../config/masking.js';
import type { Service } from '../../../incidents/service.js';
import { firstAlerts } from '../../../notify/first-alerts.js';
import { alertStatusWords, titleLabels } from '../../../notify/text/incidents.js';
import type { Incident, StoredAlert } from '../../../store/tables.js';
import { html, type Html, outsideLink } from '../html.js';
import { verbatim } from './blocks.js';
import { row } from './rows.js';
import { badge, capital, dotted, labelTags, time } from './text.js';

const MOST_ALERT_CHARS = 20_000;

export function alertRow(
  { key, status, alert: stored }: Pick<StoredAlert, 'key' | 'status' | 'alert'>,
  incident: Pick<Incident, 'status'>,
  masker: Masker,
): Html {
  const alert = shownAlert(stored, masker);
  const { labels, annotations, values } = alert;
  const { summary, details } = describeAlert(alert);
  return row({
    id: `alert-${key}`,
    status: badge(incident.status === 'closed' ? alertStatusWords(incident)[status] : status),
    title: brief(summary, 300),
    text: [details.map((detail) => html`<p>${detail}</p>`), labelTags(labels)],
    small: html`${dotted(...alertLinks(alert))}
      <details>
        <summary>Annotations and values</summary>
        ${verbatim('As it came', { annotations, values, labels }, MOST_ALERT_CHARS)}
      </details>`,
    aside: time(alert.starts_at),
  });
}

/** Where the incident's leading alert fires, and its links, such as the runbook. */
export async function whereItFires({ store, masker }: Service, incident: Incident): Promise<Html> {
  const [lead] = await firstAlerts(store, incident);
  const where = labelText(incident.headline.labels, titleLabels(incident), 300);
  return html`<p class="small">${dotted(where, ...(lead ? alertLinks(shownAlert(lead.alert, masker)) : []))}</p>`;
}

function alertLinks({ links }: Alert): Html[] {
  return Object.entries(links).map(([name, url]) => outsideLink(url, capital(name)));
}
