import { queryOne } from './query.js';

export const oldestQueued = queryOne((sql, _: object) =>
  sql.selectFrom('runs').select('created_at').where('status', '=', 'queued').orderBy('id').limit(1),
);

export const countPendingApprovals = queryOne((sql, _: object) =>
  sql.selectFrom('approvals').select(sql.fn.countAll<number>().as('count')).where('status', '=', 'pending'),
);
