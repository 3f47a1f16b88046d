import { sql } from '../kysely.js';
import { type Migration, time } from './migration.js';

export const audit: Migration = ({ idType: id }) => [
  sql`create table audit (
      id ${id} primary key, at ${time} not null, who text, action text not null, outcome text not null,
      pipeline text, incident_id ${id}, run_id ${id}, count integer not null, facts text not null)`,
  ...['who', 'action', 'outcome', 'pipeline', 'incident_id', 'run_id'].map((column) =>
    sql.raw(`create index audit_by_${column} on audit (${column}, id) where ${column} is not null`),
  ),
];
