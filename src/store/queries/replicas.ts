import { type Params, query, statement } from '../query.js';
import type { Replica } from '../tables.js';

export const saveReplica = statement(
  (sql, { id, host, started_at, set_id, versions }: Params<Omit<Replica, 'heartbeats'>>) =>
    sql
      .insertInto('replicas')
      .values({ id, host, started_at, set_id, versions, heartbeats: 0 })
      .onConflict((conflict) => conflict.column('id').doUpdateSet({ set_id, versions })),
);

export const countHeartbeat = statement((sql, p: Params<{ id: string }>) =>
  sql
    .updateTable('replicas')
    .set((column) => ({ heartbeats: column('heartbeats', '+', 1) }))
    .where('id', '=', p.id),
);

export const deleteReplica = statement((sql, p: Params<{ id: string }>) =>
  sql.deleteFrom('replicas').where('id', '=', p.id),
);

export const otherReplicas = query((sql, p: Params<{ id: string }>) =>
  sql.selectFrom('replicas').select(['id', 'heartbeats', 'set_id']).where('id', '!=', p.id),
);

export const replicasServingOtherSets = query((sql, p: Params<{ id: string; set_id: string }>) =>
  sql.selectFrom('replicas').selectAll().where('id', '!=', p.id).where('set_id', '!=', p.set_id).orderBy('started_at'),
);
