import { sql } from '../kysely.js';
import { type Migration, time } from './migration.js';

export const replicas: Migration = (dialect) => [
  sql`create table replicas (id ${dialect.idType} primary key, host text not null, started_at ${time} not null,
      heartbeats integer not null, set_id text not null, versions text not null)`,
];
