// Runs that no worker holds, because they wait for an executor's slot or are suspected of a crash.
import { command, type Params, query } from '../query.js';
import type { Crashes } from '../tables.js';

/** In order, from the first line whose name comes after `after`. The last rows may be of further lines. */
export const runsInLine = query((sql, p: Params<{ after: string; limit: number }>) =>
  sql
    .selectFrom('runs')
    .select(['id', 'incident_id', 'waits_for as line', 'wait_priority as priority'])
    .where('waits_for', '>', p.after)
    .orderBy('waits_for')
    .orderBy('wait_priority')
    .orderBy('id')
    .limit(p.limit)
    .$narrowType<{ line: string; priority: number }>(),
);

export const runsLostBy = query((sql, p: Params<{ line: string; worker: string }>) =>
  sql.selectFrom('runs').select(['id', 'incident_id']).where('waits_for', '=', p.line).where('worker', '=', p.worker),
);

export const countLines = query((sql, _: object) =>
  sql
    .selectFrom('runs')
    .select(['waits_for as line', sql.fn.countAll<number>().as('count')])
    .where('waits_for', 'is not', null)
    .groupBy('waits_for')
    .$narrowType<{ line: string }>(),
);

/** Clears `worker`, so that the end of this process is not counted as a crash against these runs. */
export const forgetWorker = command((sql, p: Params<{ ids: string[]; worker: string }>, dialect) =>
  sql.updateTable('runs').set({ worker: null }).where('id', 'in', dialect.listOf(p.ids)).where('worker', '=', p.worker),
);

/** Unless the run has been cleared or taken over meanwhile. */
export const replaceCrashes = command((sql, p: Params<{ id: string; worker: string; crashes: Crashes }>) =>
  sql
    .updateTable('runs')
    .set({ crashes: p.crashes })
    .where('id', '=', p.id)
    .where('worker', '=', p.worker)
    .where('crashes', 'is not', null),
);
