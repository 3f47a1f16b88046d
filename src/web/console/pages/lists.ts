import { z } from 'zod';
import { SEVERITIES } from '../../../alerts/severity.js';
import { toList } from '../../../base/values.js';
import { RUN_STATUSES } from '../../../engine/result.js';
import { isScheduled } from '../../../incidents/schedules/schedule-view.js';
import { type ListPage, runsButPassedChecks } from '../../../store/queries/lists.js';
import type { Db } from '../../../store/store.js';
import { APPROVAL_STATUSES, INCIDENT_STATUSES, type Tables } from '../../../store/tables.js';
import { checked, name } from '../../api/endpoint.js';
import { findPage, type Listed, type SearchFilter, searchFieldsOf } from '../../api/search.js';
import { type Content, html, type Html, pathTo } from '../html.js';
import type { Page, PageRequest } from '../page.js';
import { heading, list } from '../parts/blocks.js';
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
import { approvalRows, incidentRows, runRows } from '../parts/rows.js';
import { capital } from '../parts/text.js';

const PAGE_SIZE = 50;
const CHECKS_LEFT_OUT = html`<p class="muted">
  Scheduled runs that completed or stopped are left out. Choose their pipeline to see them.
</p>`;

function searchForm(filter: SearchFilter & { matcher: string }, others: Content): Content {
  return [
    textField('q', 'Text', filter.q, 'checkout timeout'),
    textField('matcher', 'Labels', filter.matcher, 'service="cart", env!~"dev.*"'),
    choice('severity', SEVERITIES, filter.severity),
    others,
    periodFields(filter),
  ];
}

function listOf<Table extends Listed>(
  table: Table,
  statuses: readonly [string, ...string[]],
  rows: (db: Db, items: Tables[Table][]) => Promise<Html[]>,
): (request: PageRequest) => Promise<Page> {
  const isSearched = table !== 'approvals';
  const schema = z.strictObject({
    status: z.enum(statuses).optional(),
    pipeline: name.optional(),
    ...searchFieldsOf(table),
    cursor: name.optional(),
  });
  const path = pathTo(table);
  return async (request) => {
    const { service, query } = request;
    const { cursor, ...given } = checked(schema, query);
    // The form has one field for them all.
    const lists = toList(given.matcher ?? []);
    const matcher =
      lists.length > 1 ? lists.map((each) => each.replace(/^\s*\{(.*)\}\s*$/s, '$1')).join(', ') : lists.join();
    const filter = { ...given, matcher };
    const choices = [choice('status', statuses, filter.status), await pipelineChoice(request, table, filter.pipeline)];
    const form = isSearched ? filterForm(path, searchForm(filter, choices), 'Search') : filterForm(path, choices);
    const scheduled = table === 'runs' && !isFiltered(filter) ? request.catalog.all().filter(isScheduled) : [];
    const onlyScheduled = scheduled.flatMap(({ name, trigger }) => (trigger ? [] : name));
    const finding =
      scheduled.length > 0
        ? (runsButPassedChecks(service.store, onlyScheduled, { cursor, limit: PAGE_SIZE }) as Promise<
            ListPage<Tables[Table]>
          >)
        : findPage(service, table, { ...given, cursor, limit: PAGE_SIZE });
    const results = await finding.then(async ({ items, next }) => {
      const nothing = isFiltered({ ...filter, cursor })
        ? `No ${table} match.`
        : `No ${scheduled.length > 0 ? 'other ' : ''}${table} yet.`;
      return [list(await rows(service.store, items), nothing), newestAndOlder(path, filter, cursor, next)];
    }, refusedFilter);
    // A search costs more than a plain list.
    const isSettled = isFiltered({ ...filter, status: undefined, pipeline: undefined });
    return {
      title: capital(table),
      body: html`${heading(capital(table))} ${form} ${scheduled.length > 0 && CHECKS_LEFT_OUT} ${results}`,
      isSettled,
    };
  };
}

export const incidentsPage = listOf('incidents', INCIDENT_STATUSES, incidentRows);
export const runsPage = listOf('runs', RUN_STATUSES, runRows);
export const approvalsPage = listOf('approvals', APPROVAL_STATUSES, approvalRows);
