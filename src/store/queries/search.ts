import { sql as raw } from '../kysely.js';
import { batched, command, type Params, query, statement } from '../query.js';
import type { SearchPlace, SearchSegment, SearchShard } from '../search-tables.js';

type Ids = { ids: string[] };
type Keys = { keys: string[] };
type After = { after: string; limit: number };

export const unindexedIncidents = query((sql, p: Params<After>) =>
  sql
    .selectFrom('incidents')
    .select('id')
    .where('unindexed', '>', 0)
    .where('id', '>', p.after)
    .orderBy('id')
    .limit(p.limit),
);

export const removedIncidents = query((sql, p: Params<{ limit: number }>) =>
  sql.selectFrom('search_removed').select('id').orderBy('id').limit(p.limit),
);

export const noteRemoved = batched<{ id: string }>((sql, rows) => sql.insertInto('search_removed').values(rows));

export const forgetRemoved = command((sql, p: Params<Ids>, { listOf }) =>
  sql.deleteFrom('search_removed').where('id', 'in', listOf(p.ids)),
);

export const incidentsToIndex = query((sql, p: Params<Ids>, { listOf }) =>
  sql
    .selectFrom('incidents')
    .select(['id', 'status', 'pipeline', 'opened_at', 'headline', 'unindexed'])
    .where('id', 'in', listOf(p.ids)),
);

export const runsToIndex = query((sql, p: Params<Ids>, { listOf }) =>
  sql
    .selectFrom('runs')
    .select(['id', 'incident_id', 'status', 'created_at', 'finished_at', 'verdict'])
    .where('incident_id', 'in', listOf(p.ids)),
);

export const alertsToIndex = query((sql, p: Params<Ids & { limit: number }>, { listOf }) =>
  sql
    .selectFrom('alerts')
    .select(['incident_id', 'key', 'rank', 'alert'])
    .where('incident_id', 'in', listOf(p.ids))
    .orderBy('incident_id')
    .orderBy('key')
    .limit(p.limit),
);

export const moreAlertsToIndex = query((sql, p: Params<After & { incident: string }>) =>
  sql
    .selectFrom('alerts')
    .select(['incident_id', 'key', 'rank', 'alert'])
    .where('incident_id', '=', p.incident)
    .where('key', '>', p.after)
    .orderBy('key')
    .limit(p.limit),
);

/** It never waits for a lock, so it cannot deadlock with intake. */
export const lockFreeIncidents = query((sql, p: Params<Ids>, { listOf, forUpdateIfFree }) =>
  sql.selectFrom('incidents').select(['id', 'unindexed']).where('id', 'in', listOf(p.ids)).modifyEnd(forUpdateIfFree),
);

export const markIndexed = command((sql, p: Params<Ids>, { listOf }) =>
  sql.updateTable('incidents').set({ unindexed: 0 }).where('id', 'in', listOf(p.ids)),
);

export const allSegments = query((sql, _: object) => sql.selectFrom('search_segments').selectAll().orderBy('id'));

/** Writes nothing, and so gives 0, unless it follows the stored revision. */
export const saveSegment = statement((sql, p: Params<SearchSegment>) => {
  const changing = { revision: p.revision, slots: p.slots, alerts: p.alerts, masked_by: p.masked_by, bounds: p.bounds };
  return sql
    .insertInto('search_segments')
    .values({ id: p.id, ...changing })
    .onConflict((conflict) =>
      conflict
        .column('id')
        .doUpdateSet(changing)
        .where(raw`search_segments.revision + 1`, '=', raw`excluded.revision`),
    );
});

export const dropSegment = command((sql, p: Params<{ id: number }>) =>
  sql.deleteFrom('search_segments').where('id', '=', p.id),
);

type Range = { from: string; before: string };

export const shardsBetween = query((sql, p: Params<Range>) =>
  sql.selectFrom('search_shards').selectAll().where('key', '>=', p.from).where('key', '<', p.before),
);

export const dropShards = command((sql, p: Params<Range>) =>
  sql.deleteFrom('search_shards').where('key', '>=', p.from).where('key', '<', p.before),
);

export const insertShards = batched<SearchShard>((sql, rows) => sql.insertInto('search_shards').values(rows));

export const shardsLike = query((sql, p: Params<Keys & { pattern: string }>, { listOf }) =>
  sql
    .selectFrom('search_shards')
    .select(['key', 'terms', 'units'])
    .where('key', 'in', listOf(p.keys))
    .where(raw<boolean>`terms like ${p.pattern} escape '^'`),
);

export const placesAt = query((sql, p: Params<Keys>, { listOf }) =>
  sql.selectFrom('search_places').selectAll().where('key', 'in', listOf(p.keys)),
);

export const placesOfIncidents = query((sql, p: Params<Ids>, { listOf }) =>
  sql.selectFrom('search_places').selectAll().where('incident_id', 'in', listOf(p.ids)),
);

export const dropPlaces = command((sql, p: Params<Keys>, { listOf }) =>
  sql.deleteFrom('search_places').where('key', 'in', listOf(p.keys)),
);

export const insertPlaces = batched<SearchPlace>((sql, rows) => sql.insertInto('search_places').values(rows));
