// The side effects that runs have begun, by which "once an incident" and the limits are judged.
import { command, type Params, query, queryOne, statement } from '../query.js';
import type { Tables } from '../tables.js';

type SideEffect = Tables['side_effects'];
type Key = Pick<SideEffect, 'incident_id' | 'identity' | 'run_id' | 'step'>;

export const recordSideEffect = command((sql, p: Params<SideEffect>) => {
  const latest = { target: p.target, step_key: p.step_key, sent_at: p.sent_at };
  return sql
    .insertInto('side_effects')
    .values({ incident_id: p.incident_id, identity: p.identity, run_id: p.run_id, step: p.step, ...latest })
    .onConflict((conflict) => conflict.columns(['incident_id', 'identity', 'run_id', 'step']).doUpdateSet(latest));
});

export const forgetSideEffect = command((sql, p: Params<Key>) =>
  sql
    .deleteFrom('side_effects')
    .where('incident_id', '=', p.incident_id)
    .where('identity', '=', p.identity)
    .where('run_id', '=', p.run_id)
    .where('step', '=', p.step),
);

export const begunByAnotherRun = queryOne((sql, p: Params<Key>) =>
  sql
    .selectFrom('side_effects')
    .select('run_id')
    .where('incident_id', '=', p.incident_id)
    .where('identity', '=', p.identity)
    .where('run_id', '<>', p.run_id)
    .limit(1),
);

export const begunByRun = queryOne((sql, p: Params<Pick<Key, 'incident_id' | 'run_id'>>) =>
  sql
    .selectFrom('side_effects')
    .select('run_id')
    .where('incident_id', '=', p.incident_id)
    .where('run_id', '=', p.run_id)
    .limit(1),
);

export const sentToTarget = query((sql, p: Params<{ target: string; after: number }>) =>
  sql
    .selectFrom('side_effects')
    .select(['run_id', 'step', 'step_key'])
    .where('target', '=', p.target)
    .where('sent_at', '>', p.after),
);

export const lastSentToTarget = queryOne((sql, p: Params<{ target: string }>) =>
  sql.selectFrom('side_effects').select('sent_at').where('target', '=', p.target).orderBy('sent_at', 'desc').limit(1),
);

export const countSentByStep = queryOne((sql, p: Params<{ step_key: string; after: number }>) =>
  sql
    .selectFrom('side_effects')
    .select(sql.fn.countAll<number>().as('count'))
    .where('step_key', '=', p.step_key)
    .where('sent_at', '>', p.after),
);

export const denialToldAt = queryOne((sql, p: Params<{ key: string }>) =>
  sql.selectFrom('limit_refusals').select('told_at').where('key', '=', p.key),
);

/** Writes nothing, and so gives 0, if people were told of this limit after `unlessAfter`. */
export const markDenialTold = statement((sql, p: Params<{ key: string; now: number; unlessAfter: number }>) =>
  sql
    .insertInto('limit_refusals')
    .values({ key: p.key, told_at: p.now })
    .onConflict((conflict) =>
      conflict.column('key').doUpdateSet({ told_at: p.now }).where('limit_refusals.told_at', '<=', p.unlessAfter),
    ),
);
