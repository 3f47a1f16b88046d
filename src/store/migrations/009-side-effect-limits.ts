import { sql } from '../kysely.js';
import { type Migration, time } from './migration.js';

export const sideEffectLimits: Migration = (dialect) => [
  sql`alter table side_effects add column target ${dialect.idType}`,
  sql`alter table side_effects add column step_key ${dialect.idType}`,
  sql`alter table side_effects add column sent_at ${time}`,
  sql`create index side_effects_by_target on side_effects (target, sent_at)`,
  sql`create index side_effects_by_step on side_effects (step_key, sent_at)`,
  sql`create table limit_refusals (key ${dialect.idType} primary key, told_at ${time} not null)`,
];
