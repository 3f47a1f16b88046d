import { newestFirst } from '../../base/ids.js';
import { RUN_STATUSES } from '../../engine/result.js';
import { sql as raw } from '../kysely.js';
import { execute, type Query, query } from '../query.js';
import type { Db } from '../store.js';
import { INCIDENT_STATUSES, type Run, type Tables } from '../tables.js';

export interface ListFilter {
  status?: string;
  pipeline?: string;
  /** The `next` of the page before. */
  cursor?: string;
  limit: number;
}

export interface ListPage<Item> {
  items: Item[];
  next: string | null;
}

/** Newest first. Each mix of filters has an index, so a page costs the same however much is stored. */
export async function listPage<Name extends 'incidents' | 'runs' | 'approvals'>(
  db: Db,
  table: Name,
  { status, pipeline, cursor, limit }: ListFilter,
): Promise<ListPage<Tables[Name]>> {
  if (table === 'incidents' && !status) {
    // One status at a time, since the hidden ones of scheduled runs may outnumber the rest by far.
    const pages = await Promise.all(
      INCIDENT_STATUSES.map((each) => listPage(db, table, { status: each, pipeline, cursor, limit: limit + 1 })),
    );
    return merged(
      pages.flatMap(({ items }) => items),
      limit,
    );
  }
  // The three tables agree on these columns.
  let select = db.dialect.builder.selectFrom(table as 'runs').selectAll();
  if (status) select = select.where('status', '=', status as Tables['runs']['status']);
  if (pipeline) select = select.where('pipeline', '=', pipeline);
  if (cursor) select = select.where('id', '<', cursor);
  const rows = await execute(db, select.orderBy('id', 'desc').limit(limit + 1));
  return pageOf(rows as Tables[Name][], limit);
}

/**
 * The runs but those of a schedule that completed or stopped. It asks by status and by pipeline, and never for the
 * pipelines that are `onlyScheduled`, since such runs may outnumber the rest by far.
 */
export async function runsButPassedChecks(
  db: Db,
  onlyScheduled: string[],
  { cursor, limit }: Pick<ListFilter, 'cursor' | 'limit'>,
): Promise<ListPage<Run>> {
  const statuses = RUN_STATUSES.filter((status) => status !== 'completed' && status !== 'stopped');
  const pipelines = (await PIPELINES_WITH.runs(db, {})).filter(({ name }) => !onlyScheduled.includes(name));
  const all = db.dialect.builder
    .selectFrom('runs')
    .selectAll()
    .orderBy('id', 'desc')
    .limit(limit + 1);
  const newest = cursor ? all.where('id', '<', cursor) : all;
  const selects = [
    ...statuses.map((status) => newest.where('status', '=', status)),
    ...pipelines.map(({ name }) => newest.where('pipeline', '=', name).where('started_by', '<>', 'schedule')),
  ];
  const rows: Run[] = [];
  for (const select of selects) rows.push(...((await execute(db, select)) as Run[]));
  return merged(rows, limit);
}

function merged<Row extends { id: string }>(rows: Row[], limit: number): ListPage<Row> {
  const unique = [...new Map(rows.map((row) => [row.id, row])).values()];
  return pageOf(unique.sort(newestFirst), limit);
}

/** `rows` holds one more than `limit` if there is a further page. */
export function pageOf<Row extends { id: string }>(rows: Row[], limit: number): ListPage<Row> {
  const items = rows.slice(0, limit);
  return { items, next: rows.length > limit ? (items.at(-1)?.id ?? null) : null };
}

function pipelinesWith(table: 'incidents' | 'runs' | 'approvals' | 'audit'): Query<object, { name: string }[]> {
  return query((sql) =>
    sql
      .selectFrom('pipeline_versions')
      .select('name')
      .distinct()
      // Unlike `exists`, this cannot be planned as a join that reads the whole table.
      .where(raw<boolean>`(select 1 from ${raw.table(table)} where pipeline = name limit 1) is not null`),
  );
}

export const PIPELINES_WITH = {
  incidents: pipelinesWith('incidents'),
  runs: pipelinesWith('runs'),
  approvals: pipelinesWith('approvals'),
  audit: pipelinesWith('audit'),
};
