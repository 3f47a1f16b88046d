import { sql } from '../kysely.js';
import { type Migration, time } from './migration.js';

export const schedulesAndPauses: Migration = ({ idType: id, clustered }) => [
  sql`create table schedules (
      pipeline text primary key, rule text not null, sha256 text not null,
      planned_at ${time} not null, next_at ${time} not null, last_at ${time}, incident_id ${id}, run_id ${id})`,
  sql`create table pauses (
      id ${id} primary key, pipeline text, starts_at ${time} not null, ends_at ${time}, lifted_at ${time},
      matchers text not null, origin text not null)`,
  sql`create table holds (incident_id ${id}, pause_id ${id}, primary key (incident_id, pause_id)) ${clustered}`,
  sql`create index holds_of_pause on holds (pause_id)`,
];
