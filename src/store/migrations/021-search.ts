import { sql } from '../kysely.js';
import { type Migration, time } from './migration.js';

// Earlier incidents start as unindexed, so a search reads them directly until the sweep has indexed them.
export const search: Migration = ({ idType: id, clustered }) => [
  sql`alter table incidents add column unindexed integer not null default 1`,
  sql`create index incidents_unindexed on incidents (id) where unindexed > 0`,
  sql`create table search_segments (
      id integer primary key, revision integer not null, slots integer not null, alerts integer not null,
      masked_by text not null, bounds text not null)`,
  sql`create table search_shards (key ${id} not null, part integer not null, terms text not null, units text not null,
      primary key (key, part))`,
  sql`create table search_places (
      key ${id} primary key, id ${id} not null, incident_id ${id} not null, at ${time} not null) ${clustered}`,
  sql`create index search_places_of_incident on search_places (incident_id)`,
  sql`create table search_removed (id ${id} primary key) ${clustered}`,
];
