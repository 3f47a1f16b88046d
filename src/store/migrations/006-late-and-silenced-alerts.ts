import { sql } from '../kysely.js';
import { type Migration, time } from './migration.js';

export const lateAndSilencedAlerts: Migration = (dialect) => [
  sql`alter table alerts add column doubted_at ${time}`,
  sql`alter table alerts add column held_at ${time}`,
  sql`alter table alerts add column is_foreign integer not null default 0`,
  sql`create index alerts_by_status on alerts (incident_id, status, rank, key)`,
  // Without the last two columns SQLite takes the index above for the better one.
  sql`create index alerts_to_check on alerts (incident_id, status, is_foreign)
      where status = 'unreported' and is_foreign = 0`,
  sql`drop index alerts_listed_elsewhere`,
  sql`create index alerts_listed_elsewhere on alerts (listed_by, status) where listed_by is not null`,

  sql`create table resolves (key ${dialect.idType} primary key, ended_at ${time} not null, seen_at ${time} not null)
      ${dialect.clustered}`,
  sql`create index resolves_by_age on resolves (seen_at)`,

  sql`alter table incidents add column unreported integer not null default 0`,
  sql`alter table incidents add column check_at ${time}`,
  sql`create index incidents_to_check on incidents (check_at) where check_at is not null`,
  sql`update incidents set check_at = 0 where status = 'open' and source = 'alertmanager'`,

  sql`alter table runs add column headline text`,
  sql`drop index one_unfinished_run`,
  sql`create unique index one_queued_run on runs (incident_id) where status = 'queued'`,
];
