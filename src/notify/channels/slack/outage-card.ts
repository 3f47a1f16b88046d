// The card of an outage in one channel. Its own incidents have their details and buttons, and the rest a line each.
import { andMoreLines, brief, labelText, type Line } from '../../../base/lines.js';
import { plural } from '../../../base/text.js';
import { shownAlert } from '../../../config/masking.js';
import { type ListedIncident, listOutage } from '../../../incidents/outages/listing.js';
import { isPaused } from '../../../incidents/pause.js';
import type { Service } from '../../../incidents/service.js';
import { MEMBER_STATES, type Outage } from '../../../store/outage-tables.js';
import { pendingOfIncident } from '../../../store/queries/approvals.js';
import { mostUrgentOnCard } from '../../../store/queries/outages.js';
import type { Incident } from '../../../store/tables.js';
import { firstAlerts } from '../../first-alerts.js';
import { evidenceFor, evidenceLines } from '../../text/evidence.js';
import { NO_RUN, titleOf } from '../../text/incidents.js';
import { pauseLines } from '../../text/pauses.js';
import { pausesHolding } from '../../../incidents/maintenance/pause-view.js';
import { publicUrl } from '../../text/links.js';
import { whichIncident } from '../../text/outages.js';
import { attentionLines, buttonsOf, decideLines, linkLine, runLines, stateOf } from './card.js';
import { DIALOGS } from './dialogs.js';
import type { Button, Row, SlackMessage } from './layout.js';

const MOST_DETAILED = 5;
const MOST_LISTED = 10;
/** With more incidents, these buttons would take the room of what the rows say. Each incident's page has them. */
const MOST_WITH_DIALOGS = 3;

/** `single` renders the card of the incident that holds it, which stays as it is while no other is in its channel. */
export async function renderOutageCard(
  service: Service,
  holder: Incident,
  outage: Outage,
  authored: Line[],
  single: () => Promise<SlackMessage>,
): Promise<SlackMessage> {
  const { store, config } = service;
  const own = await mostUrgentOnCard(store, { id: holder.id, limit: MOST_DETAILED });
  const { listed } = await listOutage(store, outage, MOST_LISTED, own);
  const detailed = own.flatMap(({ incident_id }) => listed.find(({ incident }) => incident.id === incident_id) ?? []);
  const more = andMoreLines(outage.size - listed.length);
  const [lead] = detailed;
  if (!lead || detailed.length === 1) {
    const list = listed.map((each) => listLine(service, each, outage, holder));
    const heading: Line = [{ icon: 'link' }, { bold: 'Part of an outage' }, ` of ${tally(outage)}`];
    return { ...(await single()), rows: [{ lines: [heading, ...list, ...more] }] };
  }

  const paused = await isPaused(store);
  const rows: Row[] = [];
  for (const each of listed) {
    const head = listLine(service, each, outage, holder);
    if (!detailed.includes(each)) rows.push({ lines: [head] });
    else {
      const buttons = buttonsOf(service, each.incident).filter(
        ({ action }) => action !== 'acknowledge' && (detailed.length <= MOST_WITH_DIALOGS || !(action in DIALOGS)),
      );
      rows.push({ lines: [head, ...(await detailLines(service, each, paused))], buttons });
    }
  }
  // An incident that is acknowledged may still be the most severe.
  const firing = detailed.filter(({ incident }) => incident.status === 'open' && !incident.unreported);
  const { icon, word } = stateOf((firing.toSorted((a, b) => a.incident.rank - b.incident.rank)[0] ?? lead).incident);
  const here =
    firing.length === 0 && lead.incident.status !== 'open' && outage.open_count > 0 ? ' in this channel' : '';
  const fullUrl = publicUrl(config, 'incidents', holder.id);
  const link: Line = fullUrl ? [' · ', { link: fullUrl, label: 'Open in tocsin' }] : [];
  return {
    lines: [[{ icon }, { bold: `${word}${here}: an outage` }, ` of ${tally(outage)}`], ...authored],
    rows: [...rows, { lines: more }, ...acknowledgeRows(service, detailed, outage)],
    footer: [['In the order in which they began', ` · ${holder.id}`, ...link]],
    fullUrl,
    isShared: true,
  };
}

function tally({ size, open_count, labels }: Outage): string {
  const open = open_count > 0 && open_count < size ? `, ${open_count} still open` : '';
  return `${plural(size, 'incident')}${open} · ${labelText(labels, {}, 150)}`;
}

function listLine({ config }: Service, { member, incident }: ListedIncident, outage: Outage, holder: Incident): Line {
  const { icon, word } = stateOf(incident);
  const [title, link] = [brief(titleOf(incident), 80), publicUrl(config, 'incidents', incident.id)];
  const elsewhere = member.card !== null && member.card !== holder.id && `in ${incident.audience.channel}`;
  const facts = [
    word !== 'Firing' && word,
    brief(incident.headline.severity ?? '', 30),
    elsewhere,
    whichIncident(incident, outage, 120),
  ];
  return [
    { icon },
    link ? { link, label: title } : { bold: title },
    ...facts.flatMap((fact) => (fact ? ` · ${fact}` : [])),
  ];
}

/** What a person must do comes first, since a row may be cut. */
async function detailLines(service: Service, { incident, run }: ListedIncident, paused: boolean): Promise<Line[]> {
  const { store, masker } = service;
  const [lead] = await firstAlerts(store, incident);
  const links = linkLine(lead && shownAlert(lead.alert, masker), null, null);
  const { title, summary } = incident.headline;
  const asked = (await pendingOfIncident(store, incident)).length;
  return [
    ...decideLines(asked),
    ...attentionLines(incident),
    ...(summary === title ? [] : [[brief(summary, 200)]]),
    ...(incident.no_run ? [[NO_RUN[incident.no_run]]] : []),
    ...pauseLines(await pausesHolding(service, incident)),
    ...(run ? runLines(incident, run, paused, []) : []),
    ...evidenceLines(evidenceFor(incident, run)),
    ...(links.length > 0 ? [links] : []),
  ];
}

/** One button for each team, so that nobody acknowledges for another. */
function acknowledgeRows(service: Service, detailed: ListedIncident[], { revision }: Outage): Row[] {
  const waiting = detailed.filter(({ member }) => member.state === MEMBER_STATES.unacknowledged);
  const teams = waiting.filter(
    ({ member }, at) => waiting.findIndex((each) => each.member.team === member.team) === at,
  );
  const isShared = new Set(detailed.map(({ member }) => member.team)).size > 1;
  return teams.map(({ incident }) => ({
    lines: [],
    buttons: buttonsOf(service, incident).flatMap((button): Button[] => {
      const label = isShared ? `Acknowledge ${brief(titleOf(incident), 35)} and its team's others` : 'Acknowledge all';
      return button.action === 'acknowledge' ? [{ ...button, label, value: `${incident.id}.${revision}` }] : [];
    }),
  }));
}
