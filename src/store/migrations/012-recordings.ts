import { sql } from '../kysely.js';
import type { Migration } from './migration.js';

export const recordings: Migration = () => [sql`alter table results add column recording text`];
