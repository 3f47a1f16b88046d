import { dropMessages, withUndeliveredMessages } from './outbox.js';
import { noteRemoved } from './search.js';
import { command, type Params, query } from '../query.js';
import type { Tx } from '../store.js';
import { dropFromOutages } from './outages.js';
import { sql as raw } from '../kysely.js';

type Ids = { incidents: string[] };

const oldIncidents = query((sql, p: Params<{ before: number; limit: number }>, { forUpdate }) =>
  sql
    .selectFrom('incidents')
    .select('id')
    .where('closed_at', '<', p.before)
    .where('run_unfinished', '=', 0)
    // An outage's incidents share a card and a page, so they are kept for as long as its last one.
    .where(
      raw<boolean>`not exists (select 1 from outage_members join outages on outages.id = outage_id
        where incident_id = incidents.id and (outages.closed_at is null or outages.closed_at >= ${p.before}))`,
    )
    // Those that wait for a message would otherwise fill each batch.
    .where(
      raw<boolean>`not exists (select 1 from outbox where incident_id = incidents.id and outbox.status = 'pending')`,
    )
    .orderBy('closed_at')
    .limit(p.limit)
    .modifyEnd(forUpdate),
);

const dropResults = command((sql, p: Params<Ids>, dialect) => {
  const runs = sql.selectFrom('runs').select('id').where('incident_id', 'in', dialect.listOf(p.incidents));
  return sql.deleteFrom('results').where('run_id', 'in', runs);
});

const dropParts = (['runs', 'approvals', 'side_effects', 'holds', 'alerts', 'remarks'] as const).map((table) =>
  command((sql, p: Params<Ids>, dialect) =>
    sql.deleteFrom(table).where('incident_id', 'in', dialect.listOf(p.incidents)),
  ),
);

const dropIncidents = command((sql, p: Params<Ids>, dialect) =>
  sql.deleteFrom('incidents').where('id', 'in', dialect.listOf(p.incidents)),
);

/** Removes incidents that closed before `before`, with all that is theirs. Resolves to how many. */
export async function dropOldIncidents(tx: Tx, before: number, limit: number): Promise<number> {
  const old = (await oldIncidents(tx, { before, limit })).map(({ id }) => id);
  if (old.length === 0) return 0;
  // On PostgreSQL a message may have been stored while that query waited for its locks.
  const unheard = await withUndeliveredMessages(tx, { incidents: old });
  const incidents = old.filter((id) => !unheard.has(id));
  for (const drop of [dropMessages, dropResults, ...dropParts, dropFromOutages, dropIncidents])
    await drop(tx, { incidents });
  await noteRemoved(
    tx,
    incidents.map((id) => ({ id })),
  );
  return incidents.length;
}
