import type { Trust } from '../../base/network/trust.js';
import type { BinaryOperationNode } from 'kysely';
import { kysely, sql } from '../kysely.js';
import { migrate } from '../migrate.js';
import { Pool } from './pool.js';
import type { Session } from './session.js';
import { RowQueues } from './row-queues.js';
import { SharedWrites } from './shared-writes.js';
import type { Dialect, QueryResult, Reader, Store, Tx } from '../store.js';
import { LostRace, StoreDamaged, StoreUnavailable } from '../store.js';

/** Spells `in (select ...)` as `= any`. As a join it would read a whole table that was small when it was planned. */
class Compiler extends kysely.PostgresQueryCompiler {
  protected override visitBinaryOperation(node: BinaryOperationNode): void {
    const { leftOperand, operator, rightOperand } = node;
    const isIn = kysely.OperatorNode.is(operator) && operator.operator === 'in';
    if (!isIn || !(kysely.RawNode.is(rightOperand) || kysely.SelectQueryNode.is(rightOperand)))
      return super.visitBinaryOperation(node);
    this.visitNode(leftOperand);
    this.append(' = any(array');
    this.visitNode(rightOperand);
    this.append(')');
  }
}

const dialect: Dialect = {
  builder: new kysely.Kysely({
    dialect: {
      createAdapter: () => new kysely.PostgresAdapter(),
      createDriver: () => new kysely.DummyDriver(),
      createIntrospector: (db) => new kysely.PostgresIntrospector(db),
      createQueryCompiler: () => new Compiler(),
    },
  }),
  forUpdate: sql`for update`,
  forUpdateIfFree: sql`for update skip locked`,
  listOf: (values) => sql`(select json_array_elements_text(${values}))`,
  clustered: sql``,
  idType: sql`text collate "C"`,
  migrationLock: "select pg_advisory_xact_lock(hashtext('tocsin:migrate'))",
  timeQuery: 'select extract(epoch from clock_timestamp()) * 1000 as now',
};

const CONNECTIONS = 10;
const MOST_TRIES = 10;
/** PostgreSQL can be mended while tocsin runs, so damage is forgotten if no query has hit it for this long. */
const DAMAGE_KEPT_MS = 300_000;
/** A 202 means that the alert is on disk, whatever the server's default. A stricter setting is left alone. */
const DURABLE =
  "select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'";
/** A run's result is stored compressed, and the default method takes several times as long. A server may lack this one. */
const FAST_COMPRESSION =
  "select set_config(name, 'lz4', false) from pg_settings where name = 'default_toast_compression' and 'lz4' = any(enumvals)";

class PostgresStore implements Store {
  readonly dialect = dialect;
  private lastDamage: { error: StoreDamaged; at: number } | null = null;
  private guard: ((tx: Tx) => Promise<void>) | undefined;
  private readonly shared = new SharedWrites(
    (work) => this.tryWrite(work),
    (work) => this.write(work),
  );
  private readonly queues = new RowQueues((work) => withRetries(() => this.tryWrite(work)));

  constructor(private readonly pool: Pool) {}

  get damage(): StoreDamaged | null {
    const { lastDamage } = this;
    return lastDamage && performance.now() - lastDamage.at < DAMAGE_KEPT_MS ? lastDamage.error : null;
  }

  execute(text: string, parameters: unknown[]): Promise<QueryResult> {
    return withRetries(() => this.lend((session) => session.execute(text, parameters)));
  }

  write<T>(work: (tx: Tx) => Promise<T>, keys?: readonly string[]): Promise<T> {
    return keys ? this.shared.add(work, keys) : this.queues.write(work);
  }

  guardWrites(guard: (tx: Tx) => Promise<void>): void {
    this.guard = guard;
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  private async tryWrite<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    const guarded = async (tx: Tx): Promise<T> => (await Promise.all([this.guard?.(tx), work(tx)]))[1];
    const { result, effects } = await this.lend((session) => transact(session, guarded));
    for (const effect of effects) effect();
    return result;
  }

  private async lend<T>(work: (session: Session) => Promise<T>): Promise<T> {
    try {
      return await this.pool.lend(work);
    } catch (error) {
      if (error instanceof StoreDamaged) this.lastDamage = { error, at: performance.now() };
      throw error;
    }
  }
}

/** A lost connection is not tried again: its commit may have gone through. */
async function withRetries<T>(attempt: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof LostRace)) throw error;
      if (tries > MOST_TRIES) throw new StoreUnavailable(`the database is too busy: ${error.message}`);
    }
  }
}

async function transact<T>(
  session: Session,
  work: (tx: Tx) => Promise<T>,
): Promise<{ result: T; effects: (() => void)[] }> {
  const effects: (() => void)[] = [];
  let isOpen = true;
  // A branch of `work` that outlives its transaction would write outside of it.
  const open = (): Session => {
    if (!isOpen) throw new Error('the transaction has ended');
    return session;
  };
  session.send('begin isolation level read committed', []);
  try {
    const result = await work({
      dialect,
      execute: (text, parameters) => open().execute(text, parameters),
      send: (text, parameters) => open().send(text, parameters),
      afterCommit: (effect) => effects.push(effect),
    });
    isOpen = false;
    await session.execute('commit', []);
    return { result, effects };
  } catch (error) {
    isOpen = false;
    throw await session.rollBack(error as Error);
  }
}

async function requireUnicode(store: Store): Promise<void> {
  const encoding = String((await store.execute('show server_encoding', [])).rows[0]?.server_encoding);
  // SQL_ASCII keeps bytes as they come.
  if (encoding === 'UTF8' || encoding === 'SQL_ASCII') return;
  throw new Error(`the database's encoding is ${encoding}, which cannot hold every alert: create it with UTF8`);
}

function requireValid(url: string): void {
  // The driver takes a URL with no host, for a socket, as if it had one.
  if (!URL.canParse(url.replace('@/', '@localhost/'))) {
    throw new Error('database.url is not a valid URL: percent-encode any / ? # or % in its password');
  }
}

export function readPostgres(url: string, trust?: Trust): Reader {
  requireValid(url);
  return new PostgresStore(new Pool(url, { size: 1, setup: 'set default_transaction_read_only = on', trust }));
}

export async function openPostgres(url: string, trust?: Trust): Promise<Store> {
  requireValid(url);
  const migrating = new PostgresStore(new Pool(url, { size: 1, setup: DURABLE, patient: true, trust }));
  try {
    await requireUnicode(migrating);
    await migrate(migrating);
  } finally {
    await migrating.close();
  }
  return new PostgresStore(new Pool(url, { size: CONNECTIONS, setup: `${DURABLE}; ${FAST_COMPRESSION}`, trust }));
}
