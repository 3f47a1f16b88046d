import { sql } from '../kysely.js';
import { type Migration, time } from './migration.js';

export const waitingRuns: Migration = (dialect) => [
  sql`alter table runs add column waits_for ${dialect.idType}`,
  sql`alter table runs add column wait_priority integer`,
  sql`create index runs_in_line on runs (waits_for, wait_priority, id) where waits_for is not null`,
  sql`alter table runs add column worker text`,
  sql`alter table runs add column crashes text`,
  sql`alter table runs add column clock_shift ${time} not null default 0`,
];
