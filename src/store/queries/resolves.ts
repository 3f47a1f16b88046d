// The last resolve of each alert, whether or not an incident took it, by which a late firing body is recognised.
import { bySlicesOfKeys, inKeyOrder } from '../many-keys.js';
import { batched, type Params, query, statement } from '../query.js';
import type { Tables } from '../tables.js';

const upsertResolves = batched<Tables['resolves']>((sql, rows) =>
  sql
    .insertInto('resolves')
    .values(rows)
    .onConflict((conflict) =>
      conflict
        .column('key')
        .doUpdateSet((eb) => ({ ended_at: eb.ref('excluded.ended_at'), seen_at: eb.ref('excluded.seen_at') }))
        .whereRef('excluded.ended_at', '>=', 'resolves.ended_at'),
    ),
);

/** In one order, so that two transactions cannot deadlock. */
export const saveResolves = inKeyOrder(upsertResolves);

export const lastResolves = bySlicesOfKeys(
  query((sql, p: Params<{ keys: string[] }>, dialect) =>
    sql.selectFrom('resolves').selectAll().where('key', 'in', dialect.listOf(p.keys)),
  ),
);

export const dropOldResolves = statement((sql, p: Params<{ before: number; limit: number }>) =>
  sql
    .deleteFrom('resolves')
    .where('key', 'in', sql.selectFrom('resolves').select('key').where('seen_at', '<', p.before).limit(p.limit)),
);
