// Each query but `waitingOnCard` and `openSharedOutages` reads a bounded stretch of an index, however large the outage.
import { sql as raw } from '../kysely.js';
import { type HeldWebhook, type Member, MEMBER_STATES, type Outage, type Page } from '../outage-tables.js';
import { batched, command, type Params, patcher, type Query, query, queryOne } from '../query.js';
import type { Db, Tx } from '../store.js';

export const insertOutages = batched<Outage>((sql, rows) => sql.insertInto('outages').values(rows));

export const updateOutage = patcher('outages');

export const findOutage = queryOne((sql, p: Params<{ id: string }>) =>
  sql.selectFrom('outages').selectAll().where('id', '=', p.id),
);

const lockById = queryOne((sql, p: Params<{ id: string }>, { forUpdate }) =>
  sql.selectFrom('outages').selectAll().where('id', '=', p.id).modifyEnd(forUpdate),
);

const lockByKey = queryOne((sql, p: Params<{ key: string }>, { forUpdate }) =>
  sql.selectFrom('outages').selectAll().where('key', '=', p.key).modifyEnd(forUpdate),
);

export const newestOutages = query((sql, p: Params<{ limit: number }>) =>
  sql
    .selectFrom('outages')
    .select(['id', 'labels', 'revision', 'size', 'open_count'])
    .orderBy('id', 'desc')
    .limit(p.limit),
);

export const openSharedOutages = query((sql, _: object) =>
  sql.selectFrom('outages').select(['id', 'labels', 'revision']).where('open_count', '>', 0).where('size', '>', 1),
);

const idOfLatest = queryOne((sql, p: Params<{ key: string }>) =>
  sql.selectFrom('outages').select('id').where('key', '=', p.key),
);

export async function lockOutage(tx: Tx, { id }: { id: string }): Promise<Outage | undefined> {
  tx.queueFor?.(id);
  return lockById(tx, { id });
}

export async function lockLatestOutage(tx: Tx, { key }: { key: string }): Promise<Outage | undefined> {
  const latest = tx.queueFor && (await idOfLatest(tx, { key }));
  if (latest) tx.queueFor?.(latest.id);
  return lockByKey(tx, { key });
}

export const saveMember = command((sql, p: Params<Member>) => {
  const changing = { state: p.state, rank: p.rank, revision: p.revision, card: p.card };
  return sql
    .insertInto('outage_members')
    .values({ ...changing, incident_id: p.incident_id, outage_id: p.outage_id, began_at: p.began_at, team: p.team })
    .onConflict((conflict) => conflict.column('incident_id').doUpdateSet(changing));
});

export const findMember = queryOne((sql, p: Params<{ incident: string }>) =>
  sql.selectFrom('outage_members').selectAll().where('incident_id', '=', p.incident),
);

export const moveToCard = command((sql, p: Params<{ from: string; to: string }>) =>
  sql.updateTable('outage_members').set({ card: p.to }).where('card', '=', p.from),
);

export const earliestMembers = query((sql, p: Params<{ outage: string; limit: number }>) =>
  sql
    .selectFrom('outage_members')
    .selectAll()
    .where('outage_id', '=', p.outage)
    .orderBy('began_at')
    .orderBy('incident_id')
    .limit(p.limit),
);

function mostUrgentBy(column: 'outage_id' | 'card'): Query<{ id: string; limit: number }, Member[]> {
  return query((sql, p) =>
    sql
      .selectFrom('outage_members')
      .selectAll()
      .where(column, '=', p.id)
      .orderBy('state')
      .orderBy('rank')
      .orderBy('began_at')
      .limit(p.limit),
  );
}

export const mostUrgentOfOutage = mostUrgentBy('outage_id');
export const mostUrgentOnCard = mostUrgentBy('card');

export const mostSevereMember = queryOne((sql, p: Params<{ outage: string; state: Member['state'] }>) =>
  sql
    .selectFrom('outage_members')
    .select('rank')
    .where('outage_id', '=', p.outage)
    .where('state', '=', p.state)
    .orderBy('rank')
    .limit(1),
);

/** A team's incidents on a card that nobody has acknowledged, as far as the card knew of them at that revision. */
export const waitingOnCard = query((sql, p: Params<{ card: string; team: string; revision: number }>) =>
  sql
    .selectFrom('outage_members')
    .select('incident_id')
    .where('card', '=', p.card)
    .where('state', '=', MEMBER_STATES.unacknowledged)
    .where('team', '=', p.team)
    .where('revision', '<=', p.revision),
);

export const pagesUnder = query((sql, p: Params<{ outage: string; page_key: string }>) =>
  sql.selectFrom('outage_pages').selectAll().where('outage_id', '=', p.outage).where('page_key', '=', p.page_key),
);

export const savePage = command((sql, p: Params<Page>) => {
  const { outage_id, page_key, pager, team, paged_at, rank, acknowledged } = p;
  return sql
    .insertInto('outage_pages')
    .values({ outage_id, page_key, pager, team, paged_at, rank, acknowledged })
    .onConflict((conflict) =>
      conflict.columns(['outage_id', 'page_key', 'pager', 'team']).doUpdateSet({ rank, acknowledged }),
    );
});

/** Those that were more severe than `rank` get that rank. */
export const lowerPages = command((sql, p: Params<{ outage: string; page_key: string; rank: number }>) =>
  sql
    .updateTable('outage_pages')
    .set({ rank: p.rank })
    .where('outage_id', '=', p.outage)
    .where('page_key', '=', p.page_key)
    .where('rank', '<', p.rank),
);

export const lowerPagesOfTeam = command(
  (sql, p: Params<{ outage: string; page_key: string; team: string; rank: number }>) =>
    sql
      .updateTable('outage_pages')
      .set({ rank: p.rank })
      .where('outage_id', '=', p.outage)
      .where('page_key', '=', p.page_key)
      .where('team', '=', p.team)
      .where('rank', '<', p.rank),
);

/** It replaces one that says the same. */
export const holdWebhook = command((sql, { outage_id, waits_for, key, message }: Params<HeldWebhook>) =>
  sql
    .insertInto('held_webhooks')
    .values({ outage_id, waits_for, key, message })
    .onConflict((conflict) => conflict.columns(['outage_id', 'waits_for', 'key']).doUpdateSet({ message })),
);

export const takeHeldWebhooks = query((sql, p: Params<{ outage: string; waits_for: string }>) =>
  sql
    .deleteFrom('held_webhooks')
    .where('outage_id', '=', p.outage)
    .where('waits_for', '=', p.waits_for)
    .returning('message'),
);

/** A page of any incident under this key that has yet to reach this host. */
export const unsentPage = queryOne((sql, p: Params<{ page_key: string; destination: string; by: number }>) =>
  sql
    .selectFrom('outbox')
    .select('due_at')
    .where('subject', '=', p.page_key)
    .where('status', '=', 'pending')
    .where('destination', '=', p.destination)
    .where(raw`created_at + 0`, '<=', p.by)
    .limit(1),
);

const dropMembers = query((sql, p: Params<{ incidents: string[] }>, dialect) =>
  sql.deleteFrom('outage_members').where('incident_id', 'in', dialect.listOf(p.incidents)).returning('outage_id'),
);

const dropEmptyOutages = query((sql, p: Params<{ outages: string[] }>, dialect) =>
  sql
    .deleteFrom('outages')
    .where('id', 'in', dialect.listOf(p.outages))
    .where('closed_at', 'is not', null)
    .where(raw<boolean>`not exists (select 1 from outage_members where outage_id = outages.id)`)
    .returning('id'),
);

const dropParts = (['outage_pages', 'held_webhooks'] as const).map((table) =>
  command((sql, p: Params<{ outages: string[] }>, dialect) =>
    sql.deleteFrom(table).where('outage_id', 'in', dialect.listOf(p.outages)),
  ),
);

/** An outage goes with the last of its incidents. */
export async function dropFromOutages(db: Db, params: { incidents: string[] }): Promise<void> {
  const left = (await dropMembers(db, params)).map(({ outage_id }) => outage_id);
  if (left.length === 0) return;
  const outages = (await dropEmptyOutages(db, { outages: left })).map(({ id }) => id);
  for (const drop of dropParts) await drop(db, { outages });
}
