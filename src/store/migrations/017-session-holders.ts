import { sql } from '../kysely.js';
import type { Migration } from './migration.js';

export const sessionHolders: Migration = () => [
  sql`alter table sessions add column holder text`,
  sql`alter table sessions add column credential_hash text`,
  sql`alter table sessions add column account text`,
];
