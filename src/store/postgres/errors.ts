// What PostgreSQL's errors mean to the store.
import pg from 'pg';
import { certificateCure } from '../../base/network/trust.js';
import { messageOf } from '../../base/text.js';
import { LostRace, StoreDamaged, StoreUnavailable } from '../store.js';

/** A newer replica's migration has changed what a prepared statement returns. */
const OUTDATED_STATEMENT = '0A000';
// Unique violation, serialization failure, deadlock.
const RACES = new Set(['23505', '40001', '40P01', OUTDATED_STATEMENT]);
// Connection, read-only, idle too long, sign-in, no such database, permission, resources, closed to connections, lock,
// shutdown, I/O, internal.
const UNAVAILABLE = /^(?:08|25006|25P03|28|3D000|42501|53|55000|55P03|57|58|XX)/;
// Corrupt data, a corrupt index, a missing table, a missing file.
const DAMAGED = new Set(['XX001', 'XX002', '42P01', '58P01']);

/** An error that did not come from the server is a network failure. Neither kind of message holds the URL. */
export function toStoreError(error: unknown): Error {
  const code = error instanceof pg.DatabaseError ? (error.code ?? '') : null;
  if (code !== null && DAMAGED.has(code)) return new StoreDamaged(error);
  if (code === null || UNAVAILABLE.test(code)) {
    const cure = certificateCure((error as { code?: unknown }).code);
    return new StoreUnavailable(`the database: ${messageOf(error)}${cure ? `; ${cure}` : ''}`, { cause: error });
  }
  return RACES.has(code) ? new LostRace(messageOf(error), { cause: error }) : (error as Error);
}

const codeOf = (error: unknown): unknown => (error as { cause?: { code?: unknown } } | null)?.cause?.code;

export const isLockTimeout = (error: unknown): boolean => codeOf(error) === '55P03';

/** After a failover, only a new connection finds the new primary; and only a new one forgets its statements. */
export function needsNewConnection(error: unknown): boolean {
  return codeOf(error) === OUTDATED_STATEMENT || (error instanceof StoreUnavailable && !isLockTimeout(error));
}
