// What messages say of an outage.
import { andMoreLines, brief, briefMarkdown, labelText, type Line } from '../../base/lines.js';
import { plural } from '../../base/text.js';
import type { OtherIncident } from '../../incidents/outages/related.js';
import type { Outage } from '../../store/outage-tables.js';
import type { Incident } from '../../store/tables.js';
import { openedLines, titleLabels, titleOf } from './incidents.js';

/** How many other incidents a request for approval has room for. */
export const MOST_NAMED = 5;

/** Two incidents of an outage often have one title, so this adds the labels that tell them apart. */
export function whichIncident(incident: Incident, outage: Outage, most: number): string {
  return labelText(incident.headline.labels, { ...titleLabels(incident), ...outage.labels }, most);
}

export function nameInOutage(incident: Incident, outage: Outage): string {
  return [titleOf(incident), whichIncident(incident, outage, 150)].filter(Boolean).join(' · ');
}

/** In a thread that several incidents share, each reply says whose it is. */
export function aboutIncidentLine(incident: Incident, outage: Outage): Line {
  return [`About ${nameInOutage(incident, outage)}`];
}

/** In place of a card of its own. */
export function joinedOutageLines(incident: Incident): Line[] {
  const [head = [], ...rest] = openedLines(incident);
  return [[{ icon: 'link' }, ...head, ', in the same outage'], ...rest];
}

export function stillOpenLines({ open_count }: Outage): Line[] {
  if (open_count === 0) return [];
  return [[{ bold: 'The outage is not over' }, `: it still has ${plural(open_count, 'open incident')}.`]];
}

/** For approvers: the cause may lie with another incident. */
export function relatedLines(related: OtherIncident[], outage: Outage): Line[] {
  const lines = related.map(({ title, severity, labels, status, finding }): Line => {
    const where = labelText(labels, { alertname: title, severity: severity ?? '', ...outage.labels }, 80);
    const found = finding ? [': ', briefMarkdown(finding, 200)] : [];
    return [`• ${brief(title, 80)}`, where && ` (${where})`, status === 'open' ? '' : `, ${status}`, ...found];
  });
  return [
    [{ icon: 'link' }, { bold: 'Related incidents' }],
    ...lines,
    ...andMoreLines(outage.size - 1 - related.length),
  ];
}
