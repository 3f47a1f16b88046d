import { accessSync, constants, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { messageOf } from '../../base/text.js';
import { codeOf, DatabaseInUse } from '../../store/sqlite/files.js';
import { openSqlite } from '../../store/sqlite/index.js';
import { type QueryResult, DAMAGE_CURE, StoreDamaged } from '../../store/store.js';
import { type RunSql, type Contents, EMPTY, type Inspection, readContents } from './schema.js';

const CORRUPT = 11;
const FULL = 13;
const NOT_A_DATABASE = 26;
/** Enough for a new database. */
const TRIAL_BYTES = 512 * 1024;

export async function inspect(path: string): Promise<Inspection> {
  tryFolderOf(path);
  if (!existsSync(path)) return { name: path, ...EMPTY, isLocked: false };
  // SQLite opens a file that it cannot write without complaint.
  accessSync(path, constants.W_OK);
  try {
    const store = openSqlite(path);
    const reading = store.write((tx) => read(async (sql) => (await tx.execute(sql, [])).rows));
    return { name: path, ...(await reading.finally(() => store.close())), isLocked: false };
  } catch (error) {
    if (!(error instanceof DatabaseInUse)) throw error;
    return { name: path, ...(await readBesideService(path)), isLocked: true };
  }
}

/** Writes and removes a file in the nearest folder that exists, since a full disk still grants access. */
function tryFolderOf(path: string): void {
  let folder = dirname(path);
  while (!existsSync(folder)) folder = dirname(folder);
  let trial: string | undefined;
  try {
    trial = mkdtempSync(join(folder, '.tocsin-doctor-'));
    writeFileSync(join(trial, 'trial'), Buffer.alloc(TRIAL_BYTES), { flush: true });
  } catch (cause) {
    throw new Error(`cannot write in ${folder}: ${messageOf(cause).replace(/, mkdtemp .*/, '')}`, { cause });
  } finally {
    if (trial) rmSync(trial, { recursive: true });
  }
}

/** It only reads: the service does not wait for a write lock, and would refuse an alert that came meanwhile. */
async function readBesideService(path: string): Promise<Contents> {
  const db = new DatabaseSync(path, { readOnly: true, timeout: 2000 });
  try {
    return await read((sql) => Promise.resolve(db.prepare(sql).all() as QueryResult['rows']));
  } finally {
    db.close();
  }
}

async function read(runSql: RunSql): Promise<Contents> {
  const [check] = await runSql('pragma integrity_check(1)');
  const verdict = String(check?.integrity_check);
  if (verdict !== 'ok') throw new StoreDamaged(verdict.split('\n').at(-1));
  const tables = await runSql("select name from sqlite_master where type = 'table'");
  return readContents(
    runSql,
    tables.map(({ name }) => name),
  );
}

export function cureFor(error: unknown): string {
  let root = error as { cause?: unknown; code?: unknown };
  while (root.cause) root = root.cause;
  const code = codeOf(root);
  if (code === FULL || root.code === 'ENOSPC' || root.code === 'EDQUOT') return 'free some space on its disk';
  const isDamaged = error instanceof StoreDamaged || code === CORRUPT || code === NOT_A_DATABASE;
  if (isDamaged) return `${DAMAGE_CURE}, or correct database.url`;
  const user = process.getuid
    ? `the user that runs tocsin (here uid ${process.getuid()})`
    : 'the user that runs tocsin';
  return `let ${user} write to the folder and its files, or set database.url to a file in a writable folder`;
}
