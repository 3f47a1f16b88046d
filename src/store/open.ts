import type { Trust } from '../base/network/trust.js';
import { migrate } from './migrate.js';
import type { Reader, Store } from './store.js';

/** The file that a `sqlite:` URL names; null for any other database. */
export function sqlitePath(url: string): string | null {
  return url.startsWith('sqlite:') ? url.slice('sqlite:'.length) : null;
}

/** Opens the database as it is, beside any service that has it open. */
export async function openReader(url: string, trust?: Trust): Promise<Reader> {
  const path = sqlitePath(url);
  if (path === null) return (await import('./postgres/index.js')).readPostgres(url, trust);
  return (await import('./sqlite/index.js')).readSqlite(path);
}

/** Opens the database and brings its schema up to date. */
export async function openStore(url: string, trust?: Trust): Promise<Store> {
  const path = sqlitePath(url);
  if (path === ':memory:') throw new Error('database.url must name a file: in memory, a crash would lose alerts');
  if (path === null) return (await import('./postgres/index.js')).openPostgres(url, trust);
  const store = (await import('./sqlite/index.js')).openSqlite(path);
  try {
    await migrate(store);
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}
