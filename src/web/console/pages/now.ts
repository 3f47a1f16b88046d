// The front page: what needs a person now.
import { statusOf } from '../../api/status.js';
import { unattendedIncidents, urgentApprovals } from '../../../store/queries/console.js';
import { listPage } from '../../../store/queries/lists.js';
import { html, type Html, pathTo, withQuery } from '../html.js';
import type { Page, PageRequest } from '../page.js';

import { heading, list, section } from '../parts/blocks.js';
import { approvalRows, incidentRows } from '../parts/rows.js';
import { notice } from '../parts/text.js';
import { partsOf } from './status.js';
import { maintenanceNotice } from '../parts/pauses.js';

const SHOWN = 10;

export async function nowPage(request: PageRequest): Promise<Page> {
  const { store } = request.service;
  const approvals = await urgentApprovals(store, { limit: SHOWN + 1 });
  const unhandled = await unattendedIncidents(store, { limit: SHOWN + 1 });
  const shown = unhandled.slice(0, SHOWN);

  const open = await listPage(store, 'incidents', { status: 'open', limit: SHOWN + shown.length });
  const others = open.items.filter(({ id }) => !shown.some((incident) => incident.id === id)).slice(0, SHOWN);
  const faults = partsOf(await statusOf(request)).filter(({ isFaulty }) => isFaulty);

  const sections = [
    approvals.length > 0 &&
      section(
        'approvals',
        'Waiting for a decision',
        list(await approvalRows(store, approvals.slice(0, SHOWN))),
        approvals.length > SHOWN && all('approvals', 'pending'),
      ),
    shown.length > 0 &&
      section(
        'unhandled',
        'Nobody has taken these',
        list(await incidentRows(store, shown)),
        unhandled.length > SHOWN && 'More appear as these are acknowledged',
      ),
  ].filter(Boolean);
  const body = html`${heading('What needs you now')}
    <div id="faults" class="stack">
      ${maintenanceNotice(request.service)}
      ${faults.map(({ name, detail }) => notice('bad', html`<b>${name}:</b> ${detail}`, html`<a href="./status">Status</a>`))}
    </div>
    ${sections.length > 0 ? sections : html`<p id="calm" class="card empty">No approval or escalation is waiting.</p>`}
    ${section(
      'open',
      shown.length > 0 ? 'Other open incidents' : 'Open incidents',
      list(await incidentRows(store, others), 'None.'),
      all('incidents', 'open'),
    )}`;
  return { title: 'Now', body };
}

function all(table: string, status: string): Html {
  return html`<a href="${withQuery(pathTo(table), { status })}">All ${status} ${table}</a>`;
}
