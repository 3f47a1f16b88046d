import { batched, type Params, patcher, query, queryOne } from '../query.js';
import type { Db } from '../store.js';
import type { Approval, Incident } from '../tables.js';

// An approval is written only under its incident's lock.
export const insertApprovals = batched<Approval>((sql, rows) => sql.insertInto('approvals').values(rows));

export const updateApproval = patcher('approvals');

export const findApproval = queryOne((sql, p: Params<{ id: string }>) =>
  sql.selectFrom('approvals').selectAll().where('id', '=', p.id),
);

export const findApprovalOfStep = queryOne((sql, p: Params<{ run: string; key: string }>) =>
  sql.selectFrom('approvals').selectAll().where('run_id', '=', p.run).where('key', '=', p.key),
);

export const approvalsOfRun = query((sql, p: Params<{ run: string }>) =>
  sql.selectFrom('approvals').selectAll().where('run_id', '=', p.run),
);

export const approvalsOfIncident = query((sql, p: Params<{ incident: string }>) =>
  sql.selectFrom('approvals').selectAll().where('incident_id', '=', p.incident).orderBy('id', 'desc'),
);

const undecided = query((sql, p: Params<{ incident: string }>) =>
  sql.selectFrom('approvals').selectAll().where('incident_id', '=', p.incident).where('decision', 'is', null),
);

/** Only an unfinished run can have any. */
export async function pendingOfIncident(db: Db, { id, run_unfinished }: Incident): Promise<Approval[]> {
  return run_unfinished ? undecided(db, { incident: id }) : [];
}

export const overdueApprovals = query((sql, p: Params<{ now: number; limit: number }>) =>
  sql
    .selectFrom('approvals')
    .select(['id', 'incident_id'])
    .where('settled_at', 'is', null)
    .where('expires_at', '<=', p.now)
    .orderBy('expires_at')
    .limit(p.limit),
);

export const countPendingApprovals = queryOne((sql, _: object) =>
  sql.selectFrom('approvals').select(sql.fn.countAll<number>().as('count')).where('status', '=', 'pending'),
);
