// Connections to PostgreSQL, for the store and the queue, on which nothing waits for ever.
import pg from 'pg';
import { certificateCure, type Trust } from '../../base/network/trust.js';
import { messageOf } from '../../base/text.js';
import { type QueryResult, LostRace, StoreDamaged, StoreUnavailable } from '../store.js';
import { settingsOf } from './address.js';

export interface PoolOptions {
  trust: Trust | undefined;
  size: number;
  /** SQL that each new connection runs first. */
  setup: string;
  /** No timeouts: for migrations, which may take long, or wait for another replica's. */
  patient?: boolean;
}

const CONNECT_MS = 5000;
/** Longer than `lock_timeout`, which in turn is longer than a frozen replica can hold a lock. */
const ANSWER_MS = 7000;
const FROZEN_CLIENT_TIMEOUTS = "set idle_in_transaction_session_timeout = '5s'; set tcp_user_timeout = '5s'";
// Each query has its index. A plan made while a table was nearly empty would scan it, and be kept through a storm.
const QUERY_SETTINGS = `set lock_timeout = '6s'; set jit = off;
  set enable_seqscan = off; set enable_bitmapscan = off; set enable_hashjoin = off; set enable_mergejoin = off`;
const MOST_STATEMENTS = 500;

/** A newer replica's migration has changed what a prepared statement returns. */
const OUTDATED_STATEMENT = '0A000';
// Unique violation, serialization failure, deadlock.
const RACES = new Set(['23505', '40001', '40P01', OUTDATED_STATEMENT]);
// Connection, read-only, idle too long, sign-in, no such database, permission, resources, lock, shutdown, I/O, internal.
const UNAVAILABLE = /^(?:08|25006|25P03|28|3D000|42501|53|55P03|57|58|XX)/;
// Corrupt data, a corrupt index, a missing table, a missing file.
const DAMAGED = new Set(['XX001', 'XX002', '42P01', '58P01']);

const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);
types.setTypeParser(pg.types.builtins.NUMERIC, Number);

/** An error that did not come from the server is a network failure. Neither kind of message holds the URL. */
function toStoreError(error: unknown): Error {
  const code = error instanceof pg.DatabaseError ? (error.code ?? '') : null;
  if (code !== null && DAMAGED.has(code)) return new StoreDamaged(error);
  if (code === null || UNAVAILABLE.test(code)) {
    const cure = certificateCure((error as { code?: unknown }).code);
    return new StoreUnavailable(`the database: ${messageOf(error)}${cure ? `; ${cure}` : ''}`, { cause: error });
  }
  return RACES.has(code) ? new LostRace(messageOf(error), { cause: error }) : (error as Error);
}

export class Pool {
  readonly clients: pg.Pool;
  private readonly names = new Map<string, string>();

  constructor(
    url: string,
    private readonly options: PoolOptions,
  ) {
    const { size, setup, patient } = options;
    const settings = [FROZEN_CLIENT_TIMEOUTS, patient ? 'set statement_timeout = 0' : QUERY_SETTINGS, setup].join(';');
    const prepare = (client: pg.ClientBase): unknown =>
      client.query({ text: settings, query_timeout: ANSWER_MS } as pg.QueryConfig);
    this.clients = new pg.Pool({
      fallback_application_name: 'tocsin',
      max: size,
      pipeline: true,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_MS,
      connectionTimeoutMillis: CONNECT_MS,
      idleTimeoutMillis: 60_000,
      allowExitOnIdle: true,
      types,
      onConnect: prepare,
      ...settingsOf(url, options.trust),
    });
    // A connection that breaks fails its queries and leaves the pool. With no listener, the event would end the process.
    const ignore = (): void => undefined;
    this.clients.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  }

  async lend<T>(work: (session: Session) => Promise<T>): Promise<T> {
    let client: pg.PoolClient;
    try {
      client = await this.clients.connect();
    } catch (error) {
      throw toStoreError(error);
    }
    const session = new Session(client, (text) => this.nameOf(text), this.options.patient ?? false);
    try {
      return await work(session);
    } finally {
      session.end();
    }
  }

  close(): Promise<void> {
    return this.clients.ending ? Promise.resolve() : this.clients.end();
  }

  /** A named statement is parsed and planned once on each connection. */
  private nameOf(text: string): string | undefined {
    if (!this.names.has(text) && this.names.size < MOST_STATEMENTS) this.names.set(text, `q${this.names.size}`);
    return this.names.get(text);
  }
}

/** A borrowed connection. Statements are sent without waiting for those before, and answered in order. */
export class Session {
  /** The first error. In a transaction, later errors are only its consequences. */
  failure: Error | null = null;
  private unanswered = 0;
  private readonly watchdog: NodeJS.Timeout | undefined;

  constructor(
    private readonly client: pg.PoolClient,
    private readonly nameOf: (text: string) => string | undefined,
    patient: boolean,
  ) {
    if (!patient) this.watchdog = setTimeout(() => this.giveUp(), ANSWER_MS);
  }

  execute(text: string, values: unknown[]): Promise<QueryResult> {
    return new Promise((resolve, reject) => {
      this.send(text, values, (result) => {
        if (this.failure) reject(this.failure);
        else resolve({ rows: result.rows, changes: result.rowCount ?? 0 });
      });
    });
  }

  send(
    text: string,
    values: unknown[],
    answered?: (result: pg.QueryResult<QueryResult['rows'][number]>) => void,
  ): void {
    const { stream } = this.client.connection;
    // Statements that are sent in the same tick share one packet.
    if (stream.writableCorked === 0) {
      stream.cork();
      process.nextTick(() => stream.uncork());
    }
    if (this.unanswered++ === 0) this.watchdog?.refresh();
    this.client.query<QueryResult['rows'][number]>(
      { text, values, name: this.nameOf(text) },
      (error: Error | null, result) => {
        this.unanswered--;
        this.watchdog?.refresh();
        if (error) this.failure ??= toStoreError(error);
        answered?.(result);
      },
    );
  }

  /** After a failover, only a new connection finds the new primary; and only a new one forgets its statements. */
  end(): void {
    clearTimeout(this.watchdog);
    const outdated = (this.failure?.cause as { code?: string } | undefined)?.code === OUTDATED_STATEMENT;
    this.client.release(outdated || this.failure instanceof StoreUnavailable);
  }

  private giveUp(): void {
    if (this.unanswered > 0) this.client.connection.stream.destroy(new Error(`no answer in ${ANSWER_MS / 1000} s`));
  }
}
