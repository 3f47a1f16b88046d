import { z } from 'zod';
import { RUN_STATUSES } from '../../../engine/result.js';
import { checked, name } from '../../api/endpoint.js';
import { listPage } from '../../../store/queries/lists.js';
import type { Db } from '../../../store/store.js';
import { APPROVAL_STATUSES, INCIDENT_STATUSES, type Tables } from '../../../store/tables.js';
import { html, type Html, pathTo, withQuery } from '../html.js';
import type { Page, PageRequest } from '../page.js';
import { heading, list, pager } from '../parts/blocks.js';
import { approvalRows, incidentRows, runRows } from '../parts/rows.js';
import { capital } from '../parts/text.js';

const PAGE_SIZE = 50;

function choice(field: string, values: Iterable<string>, chosen: string | undefined): Html {
  const options = [...values].map(
    (value) => html`<option value="${value}" ${value === chosen && 'selected'}>${value}</option>`,
  );
  return html`<label
    >${capital(field)}
    <select name="${field}">
      <option value="">any</option>
      ${options}
    </select></label
  >`;
}

export function pipelineChoice(catalog: PageRequest['catalog'], chosen: string | undefined): Html {
  // A pipeline that has been removed still has its runs.
  const names = new Set([...catalog.all().map((each) => each.name), ...(chosen ? [chosen] : [])].sort());
  return choice('pipeline', names, chosen);
}

function listOf<Table extends 'incidents' | 'runs' | 'approvals'>(
  table: Table,
  statuses: readonly [string, ...string[]],
  rows: (db: Db, items: Tables[Table][]) => Promise<Html[]>,
): (request: PageRequest) => Promise<Page> {
  const schema = z.strictObject({
    status: z.enum(statuses).optional(),
    pipeline: name.optional(),
    cursor: name.optional(),
  });
  const path = pathTo(table);
  return async ({ service: { store }, catalog, query }) => {
    const { cursor, ...filter } = checked(schema, query);
    const { status, pipeline } = filter;
    const { items, next } = await listPage(store, table, { ...filter, cursor, limit: PAGE_SIZE });
    const filters = html`<form class="filters" action="${path}">
      ${choice('status', statuses, status)} ${pipelineChoice(catalog, pipeline)}
      <button>Filter</button>
    </form>`;
    const nothing = (status ?? pipeline ?? cursor) ? `No ${table} match.` : `No ${table} yet.`;
    const body = html`${heading(capital(table), null, filters)} ${list(await rows(store, items), nothing)}
    ${pager({ Newest: cursor && withQuery(path, filter), Older: next && withQuery(path, { ...filter, cursor: next }) })}`;
    return { title: capital(table), body };
  };
}

export const incidentsPage = listOf('incidents', INCIDENT_STATUSES, incidentRows);
export const runsPage = listOf('runs', RUN_STATUSES, runRows);
export const approvalsPage = listOf('approvals', APPROVAL_STATUSES, approvalRows);
