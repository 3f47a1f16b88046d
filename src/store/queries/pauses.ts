import { batched, command, type Params, query, statement } from '../query.js';
import type { Pause } from '../calendar-tables.js';
import type { Tables } from '../tables.js';

type Hold = Tables['holds'];

export const insertPauses = batched<Pause>((sql, rows) => sql.insertInto('pauses').values(rows));

export const allPauses = query((sql, _: object) =>
  sql.selectFrom('pauses').selectAll().orderBy('starts_at').orderBy('id'),
);

export const markLifted = statement((sql, p: Params<{ id: string; now: number }>) =>
  sql.updateTable('pauses').set({ lifted_at: p.now }).where('id', '=', p.id).where('lifted_at', 'is', null),
);

export const dropPauses = command((sql, p: Params<{ ids: string[] }>, dialect) =>
  sql.deleteFrom('pauses').where('id', 'in', dialect.listOf(p.ids)),
);

export const saveHolds = batched<Hold>((sql, rows) =>
  sql
    .insertInto('holds')
    .values(rows)
    .onConflict((conflict) => conflict.doNothing()),
);

export const dropHold = statement((sql, p: Params<Hold>) =>
  sql.deleteFrom('holds').where('incident_id', '=', p.incident_id).where('pause_id', '=', p.pause_id),
);

export const holdsOfPauses = query((sql, p: Params<{ pauses: string[]; limit: number }>, dialect) =>
  sql.selectFrom('holds').selectAll().where('pause_id', 'in', dialect.listOf(p.pauses)).limit(p.limit),
);

export const holdsOfIncident = query((sql, p: Params<{ incident: string }>) =>
  sql.selectFrom('holds').select('pause_id').where('incident_id', '=', p.incident),
);

export const countHolds = query((sql, _: object) =>
  sql
    .selectFrom('holds')
    .select(['pause_id', sql.fn.countAll<number>().as('count')])
    .groupBy('pause_id'),
);

export const begunRuns = query((sql, _: object) =>
  sql.selectFrom('runs').select(['incident_id', 'pipeline']).where('status', 'in', ['running', 'waiting']),
);
