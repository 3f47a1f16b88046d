// What is read from a database without changing it. The SQL suits both kinds, and every version of the schema.
import type { Settings } from '../store/settings.js';
import type { Answer } from '../store/store.js';

export type Ask = (sql: string) => Promise<Answer['rows']>;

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

export async function readContents(ask: Ask): Promise<Contents> {
  const version = (await ask('select version from schema_version')).length;
  const [row] = await ask("select setting from settings where name = 'openclaw_device_key'");
  return {
    version,
    deviceKey: row ? (JSON.parse(row.setting as string) as Settings['openclaw_device_key']).key : null,
  };
}
