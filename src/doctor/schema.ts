// What is read from a database without changing it. The SQL suits both kinds, and every version of the schema.
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { openStore } from '../store/open.js';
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
  /** The version that this tocsin would bring it to. */
  wantedVersion: number;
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

/** Makes and removes a whole SQLite database in this folder, as a first start would. Resolves to its version. */
export async function rehearseIn(folder: string): Promise<number> {
  const dir = mkdtempSync(join(folder, '.tocsin-doctor-'));
  try {
    const store = await openStore(`sqlite:${join(dir, 'trial.db')}`);
    const reading = readContents(async (sql) => (await store.execute(sql, [])).rows);
    return (await reading.finally(() => store.close())).version;
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
