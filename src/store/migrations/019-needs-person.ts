import { sql } from '../kysely.js';
import { type Migration, time } from './migration.js';

export const needsPerson: Migration = () => [
  sql`alter table incidents add column joined_at ${time}`,
  sql`alter table incidents add column needs_person integer not null default 0`,
  // Schema 4 kept the flag through a close, after which it stands only for what went wrong since.
  sql`update incidents set run_fell_short = 0
      where status <> 'open' and run_fell_short = 1 and not exists (
        select 1 from runs where runs.incident_id = incidents.id and runs.status in ('escalated', 'failed')
          and runs.finished_at >= incidents.closed_at)`,
  sql`update incidents set needs_person = 1
      where acknowledged_by is null
        and (run_fell_short = 1 or (status = 'open' and (no_run is not null or escalated_unattended = 1)))`,
  sql`drop index incidents_unattended`,
  sql`create index incidents_unattended on incidents (rank, id desc) where needs_person = 1`,
];
