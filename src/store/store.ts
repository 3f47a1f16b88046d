import type { Expression, Kysely, RawBuilder } from 'kysely';
import { messageOf } from '../base/text.js';
import type { Tables } from './tables.js';

/**
 * Stands for a value while a query is built, which is once for all its calls. It is a function because the compiler
 * then rejects `p.open ? a : b`, which it would let pass for an object.
 */
export type Param<Value> = () => Expression<Value>;

/** The little that differs between SQLite and PostgreSQL. */
export interface Dialect {
  /** Builds queries and never runs them. */
  builder: Kysely<Tables>;
  /** Ends a select that locks its rows until the transaction ends. */
  forUpdate: RawBuilder<unknown>;
  /** The same, but it passes over the rows that another transaction has locked. */
  forUpdateIfFree: RawBuilder<unknown>;
  /** A list of strings as one parameter, for the right side of `in`. */
  listOf: (values: Param<readonly string[]>) => RawBuilder<string>;
  /** Ends a `create table` whose small rows are always found by their primary key. */
  clustered: RawBuilder<unknown>;
  /** The type of a column that sorts byte by byte, as ids must. */
  idType: RawBuilder<unknown>;
  /** Keeps other replicas from migrating until the transaction ends. */
  migrationLock: string | null;
  /** Selects the server's time of day as `now`, in milliseconds. */
  timeQuery: string | null;
}

export interface QueryResult {
  rows: Record<string, unknown>[];
  /** Rows written by a statement that returns none. */
  changes: number;
}

export interface Db {
  dialect: Dialect;
  execute(sql: string, parameters: unknown[]): Promise<QueryResult>;
  /** Saves the wait for a write's answer. If the write fails, so does the rest of its transaction. */
  send?(sql: string, parameters: unknown[]): void;
}

/** A connection that the database itself keeps from writing. */
export type Reader = Db & Pick<Store, 'close'>;

export interface Tx extends Db {
  /** Runs once the transaction is durable, and never if it is not. */
  afterCommit(effect: () => void): void;
  /** Comes before the lock on a row that many writes need. It may throw, to have the work run again when its turn comes. */
  queueFor?(row: string): void;
}

export interface Store extends Db {
  /** What a query has met. Other queries may still work, so their success does not clear it. */
  readonly damage: StoreDamaged | null;
  /**
   * Runs `work` in a transaction and resolves once that is durable. It may run `work` again after a lost race, so
   * `work` awaits nothing but queries on `tx` and base/slices.ts, and leaves all else to `afterCommit`.
   *
   * `keys` name the incident, or the group and the alerts, that `work` changes. PostgreSQL may then run it beside
   * work with other keys, in one transaction.
   */
  write<T>(work: (tx: Tx) => Promise<T>, keys?: readonly string[]): Promise<T>;
  /**
   * Where replicas share the database, `guard` then runs beside the work of each write, which commits only if both
   * succeed. Its first queries go ahead of the work's, in the same packet.
   */
  guardWrites?(guard: (tx: Tx) => Promise<void>): void;
  close(): Promise<void>;
}

/** The database cannot be used right now: it is down, full or read-only. Trying later may work. */
export class StoreUnavailable extends Error {
  override readonly name = 'StoreUnavailable';
}

/** A table is corrupt or missing. Trying later will not help. */
export class StoreDamaged extends StoreUnavailable {
  constructor(cause: unknown) {
    super(`the database is damaged: ${messageOf(cause)}`, { cause });
  }
}

/** Trying later may work. */
export function isOutage(error: unknown): error is StoreUnavailable {
  return error instanceof StoreUnavailable && !(error instanceof StoreDamaged);
}

export const DAMAGE_CURE = 'restore it from a backup';

/** Another replica changed what this transaction had read; `write` runs it again. */
export class LostRace extends Error {
  override readonly name = 'LostRace';
}
