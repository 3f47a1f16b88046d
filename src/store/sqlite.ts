import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { messageOf } from '../base/text.js';
import { kysely, sql } from './kysely.js';
import { type Answer, type Dialect, type Store, StoreUnavailable, type Tx } from './store.js';

type Database = InstanceType<typeof DatabaseSync>;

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
  listOf: (values) => sql`(select value from json_each(${sql.val(values)}))`,
  clustered: sql`without rowid`,
  idType: sql`text`,
  migrationLock: null,
};

const MOST_STATEMENTS = 500;
const BUSY = 5;
// Permission, busy, locked, memory, read-only, I/O, corrupt, full, cannot open, not a database.
const UNAVAILABLE = new Set([3, BUSY, 6, 7, 8, 10, 11, 13, 14, 26]);

function codeOf(error: unknown): number {
  return Number((error as { errcode?: number }).errcode) & 0xff;
}

interface Write {
  work: (tx: Tx) => Promise<unknown>;
  resolve: (value: unknown) => void;
  reject: (error: unknown) => void;
}

/** Writes that arrive in one turn of the event loop share one transaction, and so one fsync. */
class SqliteStore implements Store {
  readonly dialect = dialect;
  private readonly statements = new Map<string, (parameters: unknown[]) => Answer>();
  private waiting: Write[] = [];

  constructor(
    private readonly db: Database,
    private readonly lock: Database,
  ) {}

  // A batch awaits only microtasks, so a read from outside never runs in the middle of one.
  readonly execute = (text: string, parameters: unknown[]): Promise<Answer> =>
    new Promise((resolve) => resolve(this.run(text, parameters)));

  write<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    return new Promise<unknown>((resolve, reject) => this.enqueue([{ work, resolve, reject }])) as Promise<T>;
  }

  async close(): Promise<void> {
    if (!this.db.isOpen) return;
    while (this.waiting.length > 0) await new Promise(setImmediate);
    this.db.close();
    this.lock.close();
  }

  private enqueue(writes: Write[]): void {
    if (this.waiting.length === 0) setImmediate(() => void this.commit());
    this.waiting.push(...writes);
  }

  private async commit(): Promise<void> {
    const batch = this.waiting;
    this.waiting = [];
    const effects: (() => void)[] = [];
    const results: unknown[] = [];
    const tx: Tx = { dialect, execute: this.execute, afterCommit: (effect) => effects.push(effect) };
    try {
      this.run('begin immediate', []);
      for (const { work } of batch) results.push(await work(tx));
      this.run('commit', []);
    } catch (error) {
      if (this.db.isOpen && this.db.isTransaction) this.db.exec('rollback');
      // One write's own fault must not cost the others: they go again without it.
      const ownFault = !(error instanceof StoreUnavailable) && results.length < batch.length;
      for (const write of ownFault ? batch.splice(results.length, 1) : batch.splice(0)) write.reject(error);
      if (batch.length > 0) this.enqueue(batch);
      return;
    }
    batch.forEach((write, index) => write.resolve(results[index]));
    for (const effect of effects) effect();
  }

  private run(text: string, parameters: unknown[]): Answer {
    try {
      return (this.statements.get(text) ?? this.prepare(text))(parameters);
    } catch (error) {
      const unavailable = !this.db.isOpen || UNAVAILABLE.has(codeOf(error));
      throw unavailable ? new StoreUnavailable(`the database: ${messageOf(error)}`, { cause: error }) : error;
    }
  }

  private prepare(text: string): (parameters: unknown[]) => Answer {
    const prepared = this.db.prepare(text);
    const run: (parameters: unknown[]) => Answer =
      prepared.columns().length > 0
        ? (parameters) => ({ rows: prepared.all(...parameters) as Answer['rows'], changes: 0 })
        : (parameters) => ({ rows: [], changes: prepared.run(...parameters).changes });
    if (this.statements.size >= MOST_STATEMENTS) this.statements.clear();
    this.statements.set(text, run);
    return run;
  }
}

/** Another tocsin process has this SQLite file open. */
export class DatabaseInUse extends StoreUnavailable {}

/** The lock is on a file of its own, so that backups can still read the database. The kernel frees it on a crash. */
function lockBeside(path: string): Database {
  const lock = new DatabaseSync(`${path}.lock`);
  try {
    lock.exec('pragma journal_mode = off; pragma locking_mode = exclusive; begin exclusive');
    return lock;
  } catch (error) {
    lock.close();
    if (codeOf(error) !== BUSY) throw error;
    throw new DatabaseInUse(`another tocsin process is using ${path}; stop it, or use PostgreSQL for several replicas`);
  }
}

export function openSqlite(path: string): Store {
  let lock: Database | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    lock = lockBeside(path);
    // It holds alert text and the OpenClaw device key; SQLite gives its other files the same mode.
    closeSync(openSync(path, 'a', 0o600));
    const db = new DatabaseSync(path);
    db.exec('pragma journal_mode = wal; pragma synchronous = full; pragma temp_store = memory');
    db.exec('pragma wal_autocheckpoint = 4000; pragma journal_size_limit = 67108864; pragma cache_size = -8000');
    return new SqliteStore(db, lock);
  } catch (error) {
    lock?.close();
    if (error instanceof DatabaseInUse) throw error;
    throw new StoreUnavailable(`cannot open the database ${path}: ${messageOf(error)}`, { cause: error });
  }
}
