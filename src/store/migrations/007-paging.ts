import { sql } from '../kysely.js';
import { type Migration, time } from './migration.js';

const ofIncident = sql`from outbox where incident_id = incidents.id`;
const lastReopened = sql`${ofIncident} and kind = 'reopened'`;

export const paging: Migration = () => [
  sql`alter table incidents add column people_called integer not null default 0`,
  sql`alter table incidents add column critical_since ${time}`,
  sql`alter table incidents add column page_round integer not null default 1`,
  sql`alter table incidents add column silence_asked_at ${time}`,
  sql`alter table incidents add column silenced_until ${time}`,
  sql`alter table outbox add column announced integer not null default 0`,
  sql`create index incidents_critical on incidents (critical_since) where critical_since is not null`,

  // An open incident's messages tell who has been called, and whether it was silenced.
  sql`update incidents set
      people_called = case when (select max(seq) ${ofIncident} and kind in ('approval', 'escalation', 'failure'))
        > coalesce((select max(seq) ${lastReopened}), 0) then 1 else 0 end,
      silenced_until = (select max(created_at) + 3600000 ${ofIncident} and kind = 'acted' and content like '%["Silenced by "%')
      where status = 'open'`,
  sql`update incidents set critical_since = coalesce((select max(created_at) ${lastReopened}), opened_at)
      where status = 'open' and rank = 0 and people_called = 0 and acknowledged_by is null`,
];
