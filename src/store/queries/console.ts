// What the console reads. Every query has a limit and an index, so a page costs the same however much is stored.
import type { Slice } from './incidents.js';
import { sql as raw } from '../kysely.js';
import { type Params, type Query, query, queryOne } from '../query.js';
import type { Approval, Message, Run } from '../tables.js';

export const countPendingUpTo = queryOne((sql, p: Params<{ limit: number }>) =>
  sql
    .selectFrom(sql.selectFrom('approvals').select('id').where('status', '=', 'pending').limit(p.limit).as('pending'))
    .select(sql.fn.countAll<number>().as('count')),
);

/** Those that need a person, the most severe first. Spelled as its partial index is. */
export const unattendedIncidents = query((sql, p: Params<{ limit: number }>) =>
  sql
    .selectFrom('incidents')
    .selectAll()
    .where(raw<boolean>`needs_person = 1`)
    .orderBy('rank')
    .orderBy('id', 'desc')
    .limit(p.limit),
);

/** The most severe first, and among equals the one that expires first. */
export const urgentApprovals = query((sql, p: Params<{ limit: number }>) =>
  sql
    .selectFrom('approvals')
    .innerJoin('runs', 'runs.id', 'approvals.run_id')
    .selectAll('approvals')
    .where('approvals.status', '=', 'pending')
    .orderBy('runs.rank')
    .orderBy('approvals.expires_at')
    .orderBy('approvals.id')
    .limit(p.limit),
);

function newestFirst<Row>(table: 'runs' | 'approvals' | 'outbox', order: keyof Row & string): Query<Slice, Row[]> {
  return query((sql, p: Params<Slice>) =>
    sql
      .selectFrom(table)
      .selectAll()
      .where('incident_id', '=', p.incident)
      .orderBy(raw.ref(order), 'desc')
      .limit(p.limit)
      .offset(p.offset),
  ) as Query<Slice, Row[]>;
}

export const sliceOfRuns = newestFirst<Run>('runs', 'id');
export const sliceOfApprovals = newestFirst<Approval>('approvals', 'id');
export const sliceOfMessages = newestFirst<Message>('outbox', 'seq');

export const pendingOfRun = query((sql, p: Params<{ run: string; limit: number }>) =>
  sql
    .selectFrom('approvals')
    .selectAll()
    .where('run_id', '=', p.run)
    .where('decision', 'is', null)
    .orderBy('created_at')
    .orderBy('id')
    .limit(p.limit),
);

export const latestRuns = query((sql, p: Params<{ pipeline: string; limit: number }>) =>
  sql
    .selectFrom('runs')
    .select(['id', 'status', 'epoch', 'created_at', 'finished_at'])
    .where('pipeline', '=', p.pipeline)
    .orderBy('id', 'desc')
    .limit(p.limit),
);
