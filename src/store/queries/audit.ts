import { command, execute, type Params, queryOne, statement } from '../query.js';
import type { Db } from '../store.js';
import type { AuditEntry } from '../audit-entry.js';
import { type ListPage, pageOf } from './lists.js';

/** Only the count of a refusal ever changes. */
export const saveAuditEntry = command((sql, p: Params<AuditEntry>) =>
  sql
    .insertInto('audit')
    .values({
      id: p.id,
      at: p.at,
      who: p.who,
      action: p.action,
      outcome: p.outcome,
      pipeline: p.pipeline,
      incident_id: p.incident_id,
      run_id: p.run_id,
      count: p.count,
      facts: p.facts,
    })
    .onConflict((conflict) => conflict.column('id').doUpdateSet({ count: p.count })),
);

export const refusalAfter = queryOne((sql, p: Params<{ newest: number }>) =>
  sql.selectFrom('audit').select('id').where('outcome', '=', 'refused').orderBy('id', 'desc').limit(1).offset(p.newest),
);

export const dropRefusals = statement((sql, p: Params<{ upTo: string }>) =>
  sql.deleteFrom('audit').where('outcome', '=', 'refused').where('id', '<=', p.upTo),
);

interface AuditFilter {
  /** Any of these. */
  who?: string[] | undefined;
  equal: { [Column in 'action' | 'outcome' | 'pipeline' | 'incident_id' | 'run_id']: string | undefined };
  /** Ids. */
  from: string | undefined;
  before: string[];
  limit: number;
}

/** Newest first. */
export async function auditPage(db: Db, filter: AuditFilter): Promise<ListPage<AuditEntry>> {
  let select = db.dialect.builder.selectFrom('audit').selectAll();
  for (const [column, value] of Object.entries(filter.equal)) {
    if (value !== undefined) select = select.where(column as 'action', '=', value);
  }
  if (filter.who) select = select.where('who', 'in', filter.who);
  if (filter.from) select = select.where('id', '>=', filter.from);
  for (const id of filter.before) select = select.where('id', '<', id);
  return pageOf(await execute(db, select.orderBy('id', 'desc').limit(filter.limit + 1)), filter.limit);
}
