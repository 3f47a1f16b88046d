import type { Compilable } from 'kysely';
import { inSlices, SLICE_LENGTH, turnIfLong } from '../../base/slices.js';
import { sql as raw } from '../kysely.js';
import { bySlicesOfKeys, inKeyOrder } from '../many-keys.js';
import { batched, command, type Params, patcher, type Query, query, queryOne } from '../query.js';
import type { Db } from '../store.js';
import type { Incident, StoredAlert } from '../tables.js';

export const insertIncidents = batched<Incident>((sql, rows) => sql.insertInto('incidents').values(rows));

export const updateIncident = patcher('incidents');

export const findIncident = queryOne((sql, p: Params<{ id: string }>) =>
  sql.selectFrom('incidents').selectAll().where('id', '=', p.id),
);

export const findIncidents = query((sql, p: Params<{ ids: string[] }>, dialect) =>
  sql.selectFrom('incidents').selectAll().where('id', 'in', dialect.listOf(p.ids)),
);

export const lockIncident = queryOne((sql, p: Params<{ id: string }>, { forUpdate }) =>
  sql.selectFrom('incidents').selectAll().where('id', '=', p.id).modifyEnd(forUpdate),
);

/** Every incident that a body can touch, locked in one order so that two bodies cannot deadlock. */
export const lockIncidentsOfBody = query((sql, p: Params<{ group: string; keys: string[] }>, dialect) => {
  const alerts = sql.selectFrom('alerts').select('incident_id as id');
  const touched = sql
    .selectFrom('incidents')
    .select('id')
    .where('group_key', '=', p.group)
    .where('is_latest', '=', 1)
    .unionAll(alerts.where('key', 'in', dialect.listOf(p.keys)).where('is_latest', '=', 1))
    .unionAll(alerts.where('listed_by', '=', p.group).where('status', '=', 'firing'));
  return sql.selectFrom('incidents').selectAll().where('id', 'in', touched).orderBy('id').modifyEnd(dialect.forUpdate);
});

export const dueIncidents = query((sql, p: Params<{ now: number; limit: number }>) =>
  sql.selectFrom('incidents').select('id').where('due_at', '<=', p.now).orderBy('due_at').limit(p.limit),
);

export const incidentsToCheck = query((sql, p: Params<{ now: number; limit: number }>) =>
  sql.selectFrom('incidents').select('id').where('check_at', '<=', p.now).orderBy('check_at').limit(p.limit),
);

/** Those that have been critical, with nobody called, `since` then or longer. */
export const criticalIncidents = query((sql, p: Params<{ since: number; limit: number }>) =>
  sql
    .selectFrom('incidents')
    .selectAll()
    .where('critical_since', '<=', p.since)
    .orderBy('critical_since')
    .limit(p.limit),
);

/** Each column of a row that is there already takes its new value. */
const upsertAlerts = batched<StoredAlert>((sql, rows) => {
  const changing = Object.keys(rows[0] ?? {}).filter((column) => column !== 'incident_id' && column !== 'key');
  const newValues = Object.fromEntries(changing.map((column) => [column, raw.ref(`excluded.${column}`)]));
  return sql
    .insertInto('alerts')
    .values(rows)
    .onConflict((conflict) => conflict.columns(['incident_id', 'key']).doUpdateSet(newValues));
});

export const saveAlerts = inKeyOrder(upsertAlerts);

export type KnownAlert = Omit<StoredAlert, 'alert'> & { stored: string };

/** Where each of these alerts was last. Its text is left unparsed: a repeat only compares it. */
export const knownAlerts = bySlicesOfKeys(
  query((sql, p: Params<{ keys: string[] }>, dialect) =>
    sql
      .selectFrom('alerts')
      .select(['incident_id', 'key', 'is_latest', 'status', 'listed_by', 'latest_start', 'is_news', 'rank'])
      .select(['doubted_at', 'held_at', 'is_foreign'])
      .select(raw<string>`alert`.as('stored'))
      .where('key', 'in', dialect.listOf(p.keys))
      .where('is_latest', '=', 1),
  ),
);

/** Reads no others, so its cost does not grow with all that the incident has ever held. The most severe come first. */
function alertsWith<Column extends keyof StoredAlert = keyof StoredAlert>(
  status: StoredAlert['status'],
  columns?: Column[],
): Query<{ incident: string }, Pick<StoredAlert, Column | 'rank' | 'key'>[]> {
  type Row = Pick<StoredAlert, Column | 'rank' | 'key'>;
  const after = query((sql, p: Params<{ incident: string; rank: number; key: string }>) => {
    const page = sql
      .selectFrom('alerts')
      .where('incident_id', '=', p.incident)
      .where('status', '=', status)
      .where(raw<boolean>`(rank, key) > (${p.rank}, ${p.key})`)
      .orderBy('rank')
      .orderBy('key')
      .limit(SLICE_LENGTH);
    return (columns ? page.select(['rank', 'key', ...columns]) : page.selectAll()) as Compilable<Row>;
  });
  return async (db, { incident }) => {
    const rows: Row[] = [];
    for (;;) {
      const { rank, key } = rows.at(-1) ?? { rank: -1, key: '' };
      const page = await after(db, { incident, rank, key });
      rows.push(...page);
      if (page.length < SLICE_LENGTH) return rows;
      await turnIfLong(page);
    }
  };
}

export const firingKeys = alertsWith('firing', ['listed_by']);

/** `is_latest` is true of nearly every row, so its index must not be chosen over the incident's. */
const IS_LATEST = raw<boolean>`is_latest + 0 = 1`;

// By key, not by incident: PostgreSQL would compare each alert of the incident with each key.
function changeAlerts(patch: Partial<StoredAlert>): Query<{ incident: string; keys: string[] }, void> {
  const change = command((sql, p: Params<{ incident: string; keys: string[] }>, dialect) =>
    sql
      .updateTable('alerts')
      .set(patch)
      .where('key', 'in', dialect.listOf(p.keys))
      .where('is_latest', '=', 1)
      .where(raw`incident_id || ''`, '=', p.incident),
  );
  return async (db, { incident, keys }) => {
    await inSlices(keys, (slice) => change(db, { incident, keys: slice }));
  };
}

export const markUnreported = changeAlerts({ status: 'unreported' });

export const markResolved = changeAlerts({ status: 'resolved', doubted_at: null });

/** These alerts are moving to another incident. */
export const retireAlerts = changeAlerts({ is_latest: 0 });

export const markNews = changeAlerts({ is_news: 1 });

export const markCovered = command((sql, p: Params<{ incident: string }>) =>
  sql
    .updateTable('alerts')
    .set({ is_news: 0 })
    .where('incident_id', '=', p.incident)
    .where('status', '=', 'firing')
    .where('is_news', '=', 1),
);

export const alertsOfIncident = query((sql, p: Params<{ incident: string }>) =>
  sql.selectFrom('alerts').select(['status', 'is_news', 'alert']).where('incident_id', '=', p.incident),
);

const BY_STATUS = [alertsWith('firing'), alertsWith('unreported'), alertsWith('resolved')] as const;

export const firingAlerts = (db: Db, incident: string): Promise<StoredAlert[]> => BY_STATUS[0](db, { incident });

/** Those that fire; or else those that may; or else those that did. */
export async function presentAlerts(db: Db, incident: string): Promise<StoredAlert[]> {
  for (const read of BY_STATUS) {
    const rows = await read(db, { incident });
    if (rows.length > 0) return rows;
  }
  return [];
}

/** One that has moved on to another incident will never resolve in this one. */
export const anyUnreported = queryOne((sql, p: Params<{ incident: string }>) =>
  sql
    .selectFrom('alerts')
    .select('key')
    .where('incident_id', '=', p.incident)
    .where('status', '=', 'unreported')
    .where(IS_LATEST)
    .limit(1),
);

/** Those that Alertmanager's API may know more about than the bodies have said. */
export const alertsToCheck = query((sql, p: Params<{ incident: string }>) => {
  const own = sql
    .selectFrom('alerts')
    .selectAll()
    .where('incident_id', '=', p.incident)
    .where('is_foreign', '=', 0)
    .where(IS_LATEST);
  return own
    .where('status', '=', 'firing')
    .where((eb) => eb('held_at', 'is', null).or('doubted_at', 'is not', null))
    .unionAll(own.where('status', '=', 'unreported'));
});

export interface Slice {
  incident: string;
  limit: number;
  offset: number;
}

/** Firing ones first, then the most severe. Only these few are parsed, however many the incident has. */
export const sliceOfAlerts = query((sql, p: Params<Slice>) =>
  sql
    .selectFrom('alerts')
    .select(['key', 'status', 'alert'])
    .where('incident_id', '=', p.incident)
    .orderBy('status')
    .orderBy('rank')
    .orderBy('key')
    .limit(p.limit)
    .offset(p.offset),
);
