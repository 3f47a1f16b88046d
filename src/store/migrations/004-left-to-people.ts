import { sql } from '../kysely.js';
import type { Migration } from './migration.js';

export const leftToPeople: Migration = () => [
  sql`alter table incidents add column run_fell_short integer not null default 0`,
  sql`update incidents set run_fell_short = 1
      where run_id in (select id from runs where status in ('escalated', 'failed'))`,
  sql`drop index incidents_unattended`,
  sql`create index incidents_unattended on incidents (status, rank, id desc)
      where acknowledged_by is null and (no_run is not null or escalated_unattended = 1 or run_fell_short = 1)`,
];
