import { sql } from '../kysely.js';
import { type Migration, statementsOf } from './migration.js';

export const runInput: Migration = (dialect) => statementsOf(dialect, [sql`alter table results add column input text`]);
