import { sql } from '../kysely.js';
import type { Migration } from './migration.js';

// Earlier incidents get their keys from the sweep, since SQL cannot work them out.
export const history: Migration = ({ idType: id }) => [
  sql`alter table incidents add column history_key ${id}`,
  sql`create index incidents_by_history on incidents (history_key, id, opened_at)`,
];
