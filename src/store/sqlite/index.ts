import { existsSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';
import { messageOf } from '../../base/text.js';
import { kysely, sql } from '../kysely.js';
import { BUSY, codeOf, type Database, DatabaseInUse, SqliteFiles } from './files.js';
import type { Dialect, QueryResult, Reader, Store, Tx } from '../store.js';
import { StoreDamaged, StoreUnavailable } from '../store.js';
import { afterFailure, type WaitingWrite } from '../waiting-write.js';

const dialect: Dialect = {
  builder: new kysely.Kysely({
    dialect: {
      createAdapter: () => new kysely.SqliteAdapter(),
      createDriver: () => new kysely.DummyDriver(),
      createIntrospector: (db) => new kysely.SqliteIntrospector(db),
      createQueryCompiler: () => new kysely.SqliteQueryCompiler(),
    },
  }),
  // There is one writer.
  forUpdate: sql``,
  forUpdateIfFree: sql``,
  listOf: (values) => sql`(select value from json_each(${values}))`,
  clustered: sql`without rowid`,
  idType: sql`text`,
  migrationLock: null,
  timeQuery: null,
};

const MOST_STATEMENTS = 500;
// Permission, busy, locked, memory, read-only, I/O, full, cannot open.
const UNAVAILABLE = new Set([3, BUSY, 6, 7, 8, 10, 13, 14]);
// Corrupt, not a database.
const DAMAGED = new Set([11, 26]);

/** A missing table has no code of its own. */
function isDamage(error: unknown): boolean {
  return DAMAGED.has(codeOf(error)) || messageOf(error).includes('no such table');
}

/** The driver's own rows are hash tables, which take twice as long to make and to copy. */
function rowMaker(columns: string[]): (values: unknown[]) => QueryResult['rows'][number] {
  const blank: Record<string, unknown> = Object.fromEntries(columns.map((name) => [name, null]));
  return (values) => {
    const row = { ...blank };
    columns.forEach((name, index) => (row[name] = values[index]));
    return row;
  };
}

class Statements {
  damage: StoreDamaged | null = null;
  private readonly prepared = new Map<string, (parameters: unknown[]) => QueryResult>();

  constructor(private readonly db: Database) {}

  run(text: string, parameters: unknown[]): QueryResult {
    try {
      return (this.prepared.get(text) ?? this.prepare(text))(parameters);
    } catch (error) {
      if (isDamage(error)) throw (this.damage = new StoreDamaged(error));
      const unavailable = !this.db.isOpen || UNAVAILABLE.has(codeOf(error));
      throw unavailable ? new StoreUnavailable(`the database: ${messageOf(error)}`, { cause: error }) : error;
    }
  }

  private prepare(text: string): (parameters: unknown[]) => QueryResult {
    const prepared = this.db.prepare(text);
    const columns = prepared.columns().map(({ name }) => name);
    const toRow = rowMaker(columns);
    prepared.setReturnArrays(true);
    const run: (parameters: unknown[]) => QueryResult =
      columns.length > 0
        ? (parameters) => ({ rows: (prepared.all(...parameters) as unknown[][]).map(toRow), changes: 0 })
        : (parameters) => ({ rows: [], changes: prepared.run(...parameters).changes });
    if (this.prepared.size >= MOST_STATEMENTS) this.prepared.clear();
    this.prepared.set(text, run);
    return run;
  }
}

/** Writes that arrive in one turn of the event loop share one transaction, and so one fsync. */
class SqliteStore implements Store {
  readonly dialect = dialect;
  private readonly statements: Statements;
  private readonly waiting: WaitingWrite[] = [];
  private isWriting = false;
  /** A second connection, which sees only what is committed. */
  private reader: { db: Database; statements: Statements } | undefined;

  constructor(
    private readonly db: Database,
    private readonly files: SqliteFiles,
  ) {
    this.statements = new Statements(db);
  }

  get damage(): StoreDamaged | null {
    return this.statements.damage ?? this.reader?.statements.damage ?? null;
  }

  // A long write lets the event loop turn, and a read that comes meanwhile must not see its half.
  readonly execute = (text: string, parameters: unknown[]): Promise<QueryResult> =>
    new Promise((resolve) => {
      const statements = this.isWriting ? (this.reader ??= openReadOnly(this.files.path)).statements : this.statements;
      resolve(statements.run(text, parameters));
    });

  private readonly executeInBatch = (text: string, parameters: unknown[]): Promise<QueryResult> =>
    new Promise((resolve) => resolve(this.statements.run(text, parameters)));

  write<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    return new Promise<unknown>((resolve, reject) => this.enqueue({ work, resolve, reject })) as Promise<T>;
  }

  async close(): Promise<void> {
    if (!this.db.isOpen) return;
    while (this.isWriting || this.waiting.length > 0) await new Promise(setImmediate);
    try {
      // The driver cannot finalize statements, and while any is left SQLite does not do this on closing.
      this.files.requirePresent();
      this.statements.run('pragma wal_checkpoint(truncate)', []);
    } catch (error) {
      // The data is safe in the log, and the next start reads it from there.
      if (!(error instanceof StoreUnavailable)) throw error;
    } finally {
      this.reader?.db.close();
      this.db.close();
      this.files.release();
    }
  }

  private enqueue(write: WaitingWrite): void {
    if (this.waiting.length === 0 && !this.isWriting) setImmediate(() => void this.commit());
    this.waiting.push(write);
  }

  private async commit(count: number = this.waiting.length): Promise<void> {
    const batch = this.waiting.splice(0, count);
    const effects: (() => void)[] = [];
    const results: unknown[] = [];
    const tx: Tx = { dialect, execute: this.executeInBatch, afterCommit: (effect) => effects.push(effect) };
    let hasBegun = false;
    let nextCount = 0;
    this.isWriting = true;
    try {
      if (this.db.isOpen) this.files.requirePresent();
      this.statements.run('begin immediate', []);
      hasBegun = true;
      for (const { work } of batch) results.push(await work(tx));
      this.statements.run('commit', []);
    } catch (error) {
      if (this.db.isOpen && this.db.isTransaction) this.db.exec('rollback');
      const faulty = hasBegun ? batch.slice(results.length, results.length + 1) : [];
      const { failed, spared } = afterFailure(batch, faulty, error);
      for (const write of failed) write.reject(error);
      this.waiting.unshift(...spared);
      // Those before the faulty one commit first, or each later fault would make them all run again.
      if (spared.length > 0) nextCount = results.length;
      return;
    } finally {
      this.isWriting = false;
      // Those that have waited go by themselves, since what follows from a long write tends to be long too.
      nextCount ||= this.waiting.length;
      if (nextCount > 0) setImmediate(() => void this.commit(nextCount));
    }
    batch.forEach((write, index) => write.resolve(results[index]));
    for (const effect of effects) effect();
  }
}

/** It takes no lock that the writer waits for, and each query ends its read at once, so the log can still be emptied. */
function openReadOnly(path: string): { db: Database; statements: Statements } {
  try {
    const db = new DatabaseSync(path, { readOnly: true, timeout: 2000 });
    return { db, statements: new Statements(db) };
  } catch (error) {
    throw cannotOpen(path, error);
  }
}

function cannotOpen(path: string, error: unknown): StoreUnavailable {
  return new StoreUnavailable(`cannot open the database ${path}: ${messageOf(error)}`, { cause: error });
}

export function readSqlite(path: string): Reader {
  if (!existsSync(path)) throw new StoreUnavailable(`there is no database at ${path}; check database.url`);
  const { db, statements } = openReadOnly(path);
  return {
    dialect,
    execute: (text, parameters) => new Promise((resolve) => resolve(statements.run(text, parameters))),
    close: () => Promise.resolve(db.close()),
  };
}

export function openSqlite(path: string): Store {
  let files: SqliteFiles | undefined;
  try {
    files = new SqliteFiles(path);
    const db = new DatabaseSync(files.path);
    db.exec('pragma journal_mode = wal; pragma synchronous = full; pragma temp_store = memory');
    db.exec('pragma wal_autocheckpoint = 4000; pragma journal_size_limit = 67108864; pragma cache_size = -8000');
    // The first read opens the log.
    db.exec('select count(*) from sqlite_master');
    files.noteOpened();
    return new SqliteStore(db, files);
  } catch (error) {
    files?.release();
    if (error instanceof DatabaseInUse) throw error;
    throw cannotOpen(path, error);
  }
}
