import { sql } from '../kysely.js';
import { type Migration, time } from './migration.js';

export const incidentsAndRuns: Migration = ({ idType: id, clustered }) => [
  sql`create table incidents (
      id ${id} primary key, group_key ${id} not null, pipeline text, is_latest integer not null, status text not null,
      sender text not null, source text not null, rank integer not null,
      opened_at ${time} not null, last_seen_at ${time} not null, closed_at ${time}, told_at ${time} not null,
      acknowledged_by text, acknowledged_at ${time},
      run_id ${id}, run_unfinished integer not null, run_started_at ${time}, no_run text, has_news integer not null,
      runs_today integer not null, day_started_at ${time} not null,
      escalate_at ${time}, escalated_unattended integer not null, due_at ${time},
      audience text not null, headline text not null,
      check (status <> 'open' or is_latest = 1))`,
  sql`create unique index one_incident_per_group on incidents (group_key, coalesce(pipeline, '')) where is_latest = 1`,
  sql`create index incidents_by_status on incidents (status, id)`,
  sql`create index incidents_by_pipeline on incidents (pipeline, id)`,
  sql`create index incidents_by_both on incidents (pipeline, status, id)`,
  sql`create index incidents_due on incidents (due_at) where due_at is not null`,
  sql`create index incidents_closed on incidents (closed_at) where closed_at is not null`,

  sql`create table alerts (
      incident_id ${id} not null, key ${id} not null, is_latest integer not null, status text not null,
      listed_by ${id}, latest_start ${time}, is_news integer not null, rank integer not null, alert text not null,
      primary key (incident_id, key))`,
  sql`create unique index one_incident_per_alert on alerts (key) where is_latest = 1`,
  sql`create index alerts_listed_elsewhere on alerts (listed_by) where listed_by is not null`,

  sql`create table runs (
      id ${id} primary key, incident_id ${id} not null, pipeline text not null, pipeline_sha256 text not null,
      status text not null, rank integer not null, started_by text not null,
      created_at ${time} not null, started_at ${time}, finished_at ${time},
      epoch integer not null, pokes integer not null, due_at ${time}, cancellation text, activity text, verdict text)`,
  sql`create unique index one_unfinished_run on runs (incident_id) where finished_at is null`,
  sql`create index runs_of_incident on runs (incident_id, id)`,
  sql`create index runs_by_status on runs (status, id)`,
  sql`create index runs_by_pipeline on runs (pipeline, id)`,
  sql`create index runs_by_both on runs (pipeline, status, id)`,
  sql`create index runs_due on runs (due_at) where due_at is not null`,
  sql`create table results (run_id ${id} primary key, result text not null)`,
  sql`create table journal (run_id ${id}, key ${id}, value text not null, primary key (run_id, key)) ${clustered}`,
  sql`create table side_effects (incident_id ${id}, identity ${id}, run_id ${id}, step ${id},
      primary key (incident_id, identity, run_id, step)) ${clustered}`,

  sql`create table approvals (
      id ${id} primary key, run_id ${id} not null, incident_id ${id} not null, pipeline text not null,
      key ${id} not null, status text not null,
      created_at ${time} not null, expires_at ${time} not null, settled_at ${time},
      decision text, votes text not null, request text not null)`,
  sql`create unique index one_approval_per_step on approvals (run_id, key)`,
  sql`create index approvals_of_incident on approvals (incident_id, id)`,
  sql`create index approvals_by_status on approvals (status, id)`,
  sql`create index approvals_by_pipeline on approvals (pipeline, id)`,
  sql`create index approvals_by_both on approvals (pipeline, status, id)`,
  sql`create index approvals_due on approvals (expires_at) where settled_at is null`,

  sql`create table pipeline_versions (name text, sha256 text, path text not null, text text not null,
      primary key (name, sha256))`,
  sql`create table settings (name text primary key, setting text not null)`,
];
