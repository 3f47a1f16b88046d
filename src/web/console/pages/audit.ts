import type { z } from 'zod';
import { labelText, personName } from '../../../base/lines.js';
import type { Config } from '../../../config/types.js';
import { type AuditView, readAudit } from '../../../incidents/audit/audit-view.js';
import { chatPerson } from '../../../incidents/people.js';
import { OPERATOR } from '../../../pipeline/people.js';
import { AUDIT_OUTCOMES } from '../../../store/audit-entry.js';
import { findIncidents } from '../../../store/queries/incidents.js';
import { auditFilter } from '../../api/audit.js';
import { checked, paging } from '../../api/endpoint.js';
import { periodOf } from '../../api/period.js';
import { type Content, html, type Html, pathTo } from '../html.js';
import type { Page, PageRequest } from '../page.js';
import { heading, list, verbatim } from '../parts/blocks.js';
import {
  choice,
  filterForm,
  isFiltered,
  newestAndOlder,
  periodFields,
  pipelineChoice,
  refusedFilter,
  textField,
} from '../parts/filters.js';
import { link, row } from '../parts/rows.js';
import { badge, dotted, number, sentence, time, type Tone } from '../parts/text.js';

const PAGE_SIZE = 50;
const PATH = pathTo('audit');
const schema = auditFilter.extend({ cursor: paging.cursor });

const TONES: Record<AuditView['outcome'], Tone> = {
  done: 'good',
  begun: 'plain',
  refused: 'warn',
  denied: 'warn',
  failed: 'bad',
  unknown: 'bad',
};

/** On whose word a side effect was sent. */
function authority({ approved_by, started_by, automatic }: AuditView['details']): string {
  if (automatic) return 'automatic';
  const approvers = Array.isArray(approved_by) ? approved_by.map((id) => personName(String(id))) : [];
  return approvers.length > 0 ? `approved by ${approvers.join(', ')}` : `started by ${personName(String(started_by))}`;
}

function subjectOf({ incident_id, run_id, title }: AuditView, isKept: boolean): Content {
  if (!incident_id) return null;
  if (!isKept) return `${title ?? incident_id} (since removed)`;
  return dotted(link('incidents', incident_id, title ?? incident_id), run_id && link('runs', run_id, 'its run'));
}

/** With the operator's name, where they acted under another of their ids. */
function nameOf(config: Config, who: string | null): string {
  if (who === null) return 'Someone unknown';
  const operator = who.startsWith(OPERATOR)
    ? undefined
    : chatPerson(config, who).ids.find((id) => id.startsWith(OPERATOR));
  return operator ? `${personName(operator)} (${who})` : personName(who);
}

function auditRow(config: Config, entry: AuditView, isKept: boolean): Html {
  const { id, who, via, action, outcome, reason, count, details, labels, title } = entry;
  const isSideEffect = via === 'run';
  const hasDetails = Object.keys(details).length > 0;
  return row({
    id: `entry-${id}`,
    status: badge(outcome, TONES[outcome]),
    title: isSideEffect
      ? `Side effect ${String(details.step)}, ${authority(details)}`
      : `${nameOf(config, who)}: ${action}`,
    text: [
      dotted(subjectOf(entry, isKept), reason && sentence(reason)),
      hasDetails &&
        html`<details>
          <summary class="muted small">Details</summary>
          ${verbatim(isSideEffect ? 'Side effect' : 'Request', details)}
        </details>`,
    ],
    small: dotted(
      count > 1 && `${number(count)} times within an hour`,
      !isSideEffect && `via ${via}`,
      entry.pipeline,
      labelText(labels, { alertname: title ?? '' }, 140),
    ),
    aside: time(entry.at),
  });
}

async function entries({ service, reader }: PageRequest, query: z.output<typeof schema>): Promise<Content> {
  const { cursor, ...filter } = query;
  const period = periodOf(filter, service.clock.now());
  const { items, next } = await readAudit(service, reader, { ...query, ...period, limit: PAGE_SIZE });
  const ids = items.flatMap(({ incident_id }) => incident_id ?? []);
  const kept = new Set((await findIncidents(service.store, { ids })).map(({ id }) => id));
  const rows = items.map((entry) => auditRow(service.config, entry, kept.has(entry.incident_id ?? '')));
  const nothing = isFiltered(query) ? 'No entries match.' : 'Nobody has done anything yet.';
  return [list(rows, nothing), newestAndOlder(PATH, filter, cursor, next)];
}

export async function auditPage(request: PageRequest): Promise<Page> {
  const query = checked(schema, request.query);
  const form = filterForm(PATH, [
    textField('who', 'Who', query.who, 'a name, or tocsin'),
    textField('action', 'Action', query.action, 'approve, side_effect'),
    choice('outcome', AUDIT_OUTCOMES, query.outcome),
    await pipelineChoice(request, 'audit', query.pipeline),
    query.incident && textField('incident', 'Incident', query.incident, ''),
    query.run && textField('run', 'Run', query.run, ''),
    periodFields(query),
  ]);
  const body = html`${heading('Audit log')} ${form} ${await entries(request, query).catch(refusedFilter)}`;
  return { title: 'Audit log', body, isSettled: true };
}
