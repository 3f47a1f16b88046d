import { sql } from '../kysely.js';
import { type Migration, time } from './migration.js';

export const forConsole: Migration = (dialect) => [
  sql`create table sessions (key ${dialect.idType} primary key, proof text not null, expires_at ${time} not null)`,
  sql`create index incidents_unattended on incidents (status, id)
      where acknowledged_by is null and (no_run is not null or escalated_unattended = 1)`,
];
