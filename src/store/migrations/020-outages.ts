import { sql } from '../kysely.js';
import { type Migration, time } from './migration.js';

export const outages: Migration = ({ idType: id, clustered }) => [
  sql`create table outages (
      id ${id} primary key, key ${id}, joins_until ${time} not null, closed_at ${time},
      size integer not null, open_count integer not null, revision integer not null,
      reopened_revision integer not null, page_round integer not null,
      labels text not null, cards text not null, calls text not null)`,
  sql`create unique index one_outage_per_key on outages (key) where key is not null`,

  sql`create table outage_members (
      incident_id ${id} primary key, outage_id ${id} not null, began_at ${time} not null,
      state integer not null, rank integer not null, team ${id} not null, revision integer not null, card ${id})`,
  sql`create index members_in_order on outage_members (outage_id, began_at, incident_id)`,
  sql`create index members_by_urgency on outage_members (outage_id, state, rank, began_at)`,
  sql`create index members_of_card on outage_members (card, state, rank, began_at)`,

  sql`create table outage_pages (
      outage_id ${id}, page_key ${id}, pager text, team ${id},
      rank integer not null, paged_at ${time} not null, acknowledged integer not null,
      primary key (outage_id, page_key, pager, team)) ${clustered}`,
  sql`create table held_webhooks (
      outage_id ${id}, waits_for ${id}, key ${id}, message text not null, primary key (outage_id, waits_for, key))`,
  sql`create index outbox_unsent_pages on outbox (subject) where subject is not null and status = 'pending'`,
];
