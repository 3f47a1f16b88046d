import type { Recording } from '../../engine/recording.js';
import type { Progress } from '../../engine/result.js';
import { sql as raw } from '../kysely.js';
import { batched, command, type Params, patcher, query, queryOne } from '../query.js';
import type { Run, Tables } from '../tables.js';

export const insertRuns = batched<Run>((sql, rows) => sql.insertInto('runs').values(rows));

export const updateRun = patcher('runs');

export const findRun = queryOne((sql, p: Params<{ id: string }>) =>
  sql.selectFrom('runs').selectAll().where('id', '=', p.id),
);

export const findRuns = query((sql, p: Params<{ ids: string[] }>, dialect) =>
  sql.selectFrom('runs').selectAll().where('id', 'in', dialect.listOf(p.ids)),
);

/** Lock its incident first. */
export const lockRun = queryOne((sql, p: Params<{ id: string }>, { forUpdate }) =>
  sql.selectFrom('runs').selectAll().where('id', '=', p.id).modifyEnd(forUpdate),
);

/** Lock the incident first. */
export const lockUnfinishedRuns = query((sql, p: Params<{ incident: string }>, { forUpdate }) =>
  sql
    .selectFrom('runs')
    .selectAll()
    .where('incident_id', '=', p.incident)
    .where('finished_at', 'is', null)
    .modifyEnd(forUpdate),
);

/** What a worker checks with each write: that it still owns the run, and whether a decision or a pause has come. */
export const lockLease = queryOne((sql, p: Params<{ id: string }>, { forUpdate }) =>
  sql
    .selectFrom('runs')
    .select([
      'epoch',
      'pokes',
      'marked',
      sql.selectFrom('settings').select('name').where('name', '=', 'paused').as('paused'),
    ])
    .where('id', '=', p.id)
    .modifyEnd(forUpdate),
);

export const leases = query((sql, p: Params<{ ids: string[] }>, dialect) =>
  sql.selectFrom('runs').select(['id', 'epoch', 'pokes']).where('id', 'in', dialect.listOf(p.ids)),
);

export const runsOfIncident = query((sql, p: Params<{ incident: string }>) =>
  sql.selectFrom('runs').selectAll().where('incident_id', '=', p.incident).orderBy('id', 'desc'),
);

export const dueRuns = query((sql, p: Params<{ from: number; before: number; limit: number }>) =>
  sql
    .selectFrom('runs')
    .select(['id', 'incident_id', 'status', 'rank', 'pokes', 'cancellation', 'due_at'])
    .where('due_at', '>=', p.from)
    .where('due_at', '<=', p.before)
    .orderBy('due_at')
    .limit(p.limit),
);

export const countQueued = queryOne((sql, _: object) =>
  sql.selectFrom('runs').select(sql.fn.countAll<number>().as('count')).where('status', '=', 'queued'),
);

/** The runs that no worker has, counted by whether they have a due time and a line. */
export const countUnclaimed = query((sql, _: object) =>
  sql
    .selectFrom('runs')
    .select([
      'status',
      sql.fn.min<number | null>('due_at').as('due_at'),
      sql.fn.min<string | null>('waits_for').as('waits_for'),
      sql.fn.countAll<number>().as('count'),
    ])
    .where(raw<boolean>`status in ('queued', 'waiting')`)
    .groupBy(['status', raw`due_at is null`, raw`waits_for is null`]),
);

export const oldestQueued = queryOne((sql, _: object) =>
  sql.selectFrom('runs').select('created_at').where('status', '=', 'queued').orderBy('id').limit(1),
);

/** The journal's key for the run's input. The engine's keys are strings, so this one is never among them. */
export const INPUT_KEY = null;

/** Call it before `dropJournal`. The database copies the input from the journal, so it is neither parsed nor sent again. */
export const saveResult = command((sql, p: Params<{ run: string; result: Progress; recording: Recording | null }>) =>
  sql.insertInto('results').values({
    run_id: p.run,
    result: p.result,
    recording: p.recording,
    input: raw`(select value from journal where run_id = ${p.run} and key = ${JSON.stringify(INPUT_KEY)})`,
  }),
);

export const findResult = queryOne((sql, p: Params<{ run: string }>) =>
  sql.selectFrom('results').select('result').where('run_id', '=', p.run),
);

// A write is sent again when its commit was cut off before the reply.
export const appendJournal = batched<Tables['journal']>((sql, rows) =>
  sql
    .insertInto('journal')
    .values(rows)
    .onConflict((conflict) => conflict.doNothing()),
);

export const readJournal = query((sql, p: Params<{ run: string }>) =>
  sql.selectFrom('journal').select(['key', 'value']).where('run_id', '=', p.run),
);

export const dropJournal = command((sql, p: Params<{ run: string }>) =>
  sql.deleteFrom('journal').where('run_id', '=', p.run),
);
