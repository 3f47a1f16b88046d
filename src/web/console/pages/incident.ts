import { z } from 'zod';
import { checked } from '../../api/endpoint.js';
import { brief } from '../../../base/lines.js';
import {
  alertStatusWords,
  CLOSED_BY_HAND,
  NEEDS_PERSON,
  NO_RUN,
  titleOf,
  UNREPORTED,
} from '../../../notify/text/incidents.js';
import { evidenceFor } from '../../../notify/text/evidence.js';
import { recurrenceLines } from '../../../notify/text/history.js';
import { type Recurrence, recurrenceOf } from '../../../incidents/history/history.js';
import { needsAttention } from '../../../incidents/attention.js';
import { readAudit } from '../../../incidents/audit/audit-view.js';
import type { Person } from '../../../incidents/people.js';
import type { Service } from '../../../incidents/service.js';
import { leadFirst } from '../../../incidents/lead-alert.js';
import { found } from '../../../incidents/refusal.js';
import { countAlerts } from '../../../store/queries/alert-counts.js';
import { sliceOfApprovals, sliceOfMessages, sliceOfRuns } from '../../../store/queries/console.js';
import { findIncident, type Slice, sliceOfAlerts } from '../../../store/queries/incidents.js';
import { sliceOfRemarks } from '../../../store/queries/remarks.js';
import { findRun } from '../../../store/queries/runs.js';
import type { Db } from '../../../store/store.js';
import type { Incident, Message } from '../../../store/tables.js';
import { graphSection } from '../graph.js';
import { type Content, html, type Html, pathTo, withQuery } from '../html.js';
import { type Page, pageNumber, type PageRequest } from '../page.js';
import { acknowledgeButton, rerunButton } from '../parts/actions.js';
import { alertRow, whereItFires } from '../parts/alert-row.js';
import { facts, heading, list, pager, section } from '../parts/blocks.js';
import { evidenceSection } from '../parts/evidence.js';
import { showLines } from '../parts/lines.js';
import { marksOfRun } from '../parts/marks.js';
import { awaitsAnswer, remarkForms, remarkRow } from '../parts/remarks.js';
import { approvalRows, incidentStatus, link, pipelineLink, row, runRows } from '../parts/rows.js';
import { badge, capital, dotted, notice, number, personName, severityTag, time, toneOf } from '../parts/text.js';
import { outageSection } from '../parts/outage.js';
import { pausesHolding } from '../../../incidents/maintenance/pause-view.js';
import { pausesNotice } from '../parts/pauses.js';

const pagesSchema = z.strictObject({
  approvals: pageNumber,
  runs: pageNumber,
  alerts: pageNumber,
  remarks: pageNumber,
  messages: pageNumber,
});
const PAGE_SIZES = { approvals: 5, runs: 5, alerts: 20, remarks: 5, messages: 10 };

export async function incidentPage({ service, reader, id, query }: PageRequest): Promise<Page> {
  const { store, masker } = service;
  const pages = checked(pagesSchema, query);
  const incident = found(await findIncident(store, { id }), `incident ${id}`);

  /** One page of one of the incident's lists; each list has a page number of its own. */
  async function paged<Item>(
    name: keyof typeof pages,
    read: (db: Db, slice: Slice) => Promise<Item[]>,
    rows: (db: Db, items: Item[]) => Html[] | Promise<Html[]>,
    aside: Content = null,
  ): Promise<Content> {
    const [page, size] = [pages[name], PAGE_SIZES[name]];
    const items = await read(store, { incident: id, limit: size + 1, offset: (page - 1) * size });
    if (items.length === 0 && page === 1) return null;
    const turn = (to: number): string => `${withQuery(pathTo('incidents', id), { ...pages, [name]: to })}#${name}`;
    const links = pager({ Previous: page > 1 && turn(page - 1), Next: items.length > size && turn(page + 1) });
    return section(name, capital(name), [list(await rows(store, items.slice(0, size)), 'No more.'), links], aside);
  }

  const run = incident.run_id ? await findRun(store, { id: incident.run_id }) : undefined;
  const counts = await countAlerts(store, id);
  const tally = counts
    .map(({ status, count, isCut }) => `${isCut ? 'over ' : ''}${number(count)} ${alertStatusWords(incident)[status]}`)
    .sort();
  const above = dotted('Incident', incident.pipeline && pipelineLink(service.pipelines, incident.pipeline));
  const body = html`${[
    heading(titleOf(incident), above, [
      acknowledgeButton(reader, incident),
      rerunButton(reader, incident, service.pipelines),
    ]),
    overview(
      incident,
      await whereItFires(service, incident),
      await recurrenceOf(store, incident, service.config.retention_days),
    ),
    incident.status === 'closed' && (await closingNotice(service, reader, id)),
    pausesNotice(await pausesHolding(service, incident)),
    evidenceSection(evidenceFor(incident, run)),
    await graphSection(service, incident),
    await paged('approvals', sliceOfApprovals, approvalRows),
    await paged('runs', sliceOfRuns, runRows),
    await marksOfRun(store, reader, run),
    await outageSection(store, incident),
    remarkForms(service, reader, incident),
    await paged(
      'remarks',
      sliceOfRemarks,
      (_, remarks) => remarks.map((each) => remarkRow(each, masker)),
      'Newest first',
    ),
    await paged(
      'alerts',
      sliceOfAlerts,
      (_, alerts) => leadFirst(incident, alerts).map((each) => alertRow(each, incident, masker)),
      tally.join(', '),
    ),
    await paged('messages', sliceOfMessages, (_, messages) => messages.map(messageRow), 'Newest first'),
  ]}`;
  const isSettled = incident.status !== 'open' && !incident.run_unfinished && !(await awaitsAnswer(store, id));
  return { title: titleOf(incident), body, isSettled };
}

function overview(incident: Incident, where: Html, recurrence: Recurrence | null): Html {
  const { headline, no_run, unreported, acknowledged_by, acknowledged_at, closed_at } = incident;
  const status = incidentStatus(incident);
  const isLeft = needsAttention(incident);
  return html`<div id="verdict" class="card verdict ${isLeft && status !== 'open' ? 'warn' : toneOf(status)}">
    <p class="why">${badge(status)} <span>${brief(headline.summary, 1000)}</span></p>
    ${where} ${isLeft && notice('warn', NEEDS_PERSON)} ${unreported === 1 && notice('warn', UNREPORTED)}
    ${no_run && notice('warn', NO_RUN[no_run])}
    ${facts({
      Severity: severityTag(headline.severity),
      Opened: time(incident.opened_at),
      'Last heard': time(incident.last_seen_at),
      Closed: closed_at !== null && time(closed_at),
      Acknowledged: acknowledged_by && html`by ${personName(acknowledged_by)} ${time(acknowledged_at ?? 0)}`,
      From: `${personName(incident.sender)} (${incident.source})`,
      Mode: incident.audience.mode === 'shadow' && 'shadow',
      Report: html`<a href="${pathTo('incidents', incident.id)}/report">Markdown</a>`,
    })}
    ${recurrence && html`<p>${showLines(recurrenceLines(recurrence))} ${link('incidents', recurrence.last.incident_id, 'See it')}</p>`}
  </div>`;
}

async function closingNotice(service: Service, reader: Person, incident: string): Promise<Html> {
  const { items } = await readAudit(service, reader, { incident, action: 'close', outcome: 'done', limit: 1 });
  const [who, reason] = [items[0]?.who, items[0]?.details.reason];
  const by = who && `Closed by ${personName(who)}${typeof reason === 'string' && reason ? `: ${reason}` : '.'}`;
  return notice('busy', html`${by && html`<b>${by}</b><br />`}${CLOSED_BY_HAND}`);
}

function messageRow({ seq, status, content, destination, problem, created_at }: Message): Html {
  const [first = [], ...rest] = content.lines;
  return row({
    id: `message-${seq}`,
    status: badge(content.channel === 'log' ? 'logged' : status),
    title: showLines([first]),
    text: showLines(rest),
    small: dotted(content.channel !== 'log' && `${capital(content.channel)}: ${destination}`, problem?.error),
    aside: time(created_at),
  });
}
