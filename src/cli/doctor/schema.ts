// What is read from a database without changing it. The SQL suits both kinds, and every version of the schema.
import type { Settings } from '../../store/queries/settings.js';
import { SCHEMA_VERSION } from '../../store/migrate.js';
import { type QueryResult, StoreDamaged } from '../../store/store.js';
import { TABLE_NAMES } from '../../store/json-columns.js';

export type RunSql = (sql: string) => Promise<QueryResult['rows']>;

export interface Contents {
  /** 0 for a database that tocsin has not used. */
  version: number;
  deviceKey: string | null;
}

export interface Inspection extends Contents {
  /** How messages name it: with no password. */
  name: string;
  /** A running service holds the SQLite file. */
  isLocked: boolean;
}

export const EMPTY: Contents = { version: 0, deviceKey: null };

/** `tables` are those that the database has. */
export async function readContents(runSql: RunSql, tables: unknown[]): Promise<Contents> {
  if (!tables.includes('schema_version')) return EMPTY;
  const version = (await runSql('select version from schema_version')).length;
  const missing = version === SCHEMA_VERSION ? TABLE_NAMES.filter((name) => !tables.includes(name)) : [];
  if (missing.length > 0) throw new StoreDamaged(`it has no table ${missing.join(', ')}`);
  const [row] = await runSql("select setting from settings where name = 'openclaw_device_key'");
  return {
    version,
    deviceKey: row ? (JSON.parse(row.setting as string) as Settings['openclaw_device_key']).key : null,
  };
}
