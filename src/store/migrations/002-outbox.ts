import { sql } from '../kysely.js';
import { type Migration, time } from './migration.js';

export const outbox: Migration = ({ idType: id }) => [
  sql`create table outbox (
      incident_id ${id} not null, seq integer not null, kind text not null, subject ${id},
      destination text not null, lane ${id} not null, priority integer not null, status text not null,
      created_at ${time} not null, due_at ${time}, alarm_at ${time}, delivered_at ${time},
      revision integer not null, attempts integer not null, place text, problem text, content text not null,
      primary key (incident_id, seq))`,
  sql`create index outbox_waiting on outbox (lane, priority, due_at) where due_at is not null`,
  sql`create index outbox_pending on outbox (created_at) where status = 'pending'`,
  sql`create index outbox_alarms on outbox (alarm_at) where alarm_at is not null`,
  sql`create table outbox_lanes (lane ${id} primary key, epoch integer not null, sending text)`,
];
