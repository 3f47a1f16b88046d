import { sql } from '../kysely.js';
import { type Migration, time } from './migration.js';

const hasAgentsScore = sql`exists (select 1 from results where run_id = runs.id and
    (result like '%"confidence":0%' or result like '%"confidence":1%') and
    (result like '%"executor":"agent"%' or result like '%"executor":"gateway"%' or result like '%"executor":"openclaw"%'))`;

export const marks: Migration = ({ idType: id, clustered }) => [
  sql`create table marked_verdicts (
      run_id ${id} not null, key ${id} not null, incident_id ${id} not null, record_key ${id} not null,
      score double precision not null, is_right integer not null, marked_at ${time} not null,
      answer text not null, marks text not null, primary key (run_id, key))`,
  sql`create index verdicts_of_record on marked_verdicts (record_key, marked_at, run_id, key, score, is_right)`,
  sql`create index verdicts_of_incident on marked_verdicts (incident_id)`,
  sql`create table track_records (key ${id} primary key, pipeline text not null, marked_at ${time} not null,
      subject text not null)`,
  sql`create index track_records_of_pipeline on track_records (pipeline, marked_at)`,
  sql`create table marks_by_day (day ${time} not null, pipeline text not null,
      right_runs integer not null, wrong_runs integer not null, primary key (day, pipeline)) ${clustered}`,

  sql`alter table runs add column marked text`,
  sql`alter table runs add column to_mark integer not null default 0`,
  // Only the latest, since reading every result would hold up the start.
  sql`update runs set to_mark = 1
      where id in (select id from runs order by id desc limit 1000) and ${hasAgentsScore}`,
  sql`create index runs_to_mark on runs (id) where to_mark = 1`,
  sql`create index runs_to_mark_by_pipeline on runs (pipeline, id) where to_mark = 1`,
];
