import { sql } from '../kysely.js';
import type { Migration } from './migration.js';

export const runInput: Migration = () => [sql`alter table results add column input text`];
