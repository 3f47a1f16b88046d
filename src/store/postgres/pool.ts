// Connections to PostgreSQL, for the store and the queue, on which nothing waits for ever.
import pg from 'pg';
import type { Trust } from '../../base/network/trust.js';
import { settingsOf } from './address.js';
import { toStoreError } from './errors.js';
import { types } from './packet.js';
import { ANSWER_MS, Session } from './session.js';

interface PoolOptions {
  trust: Trust | undefined;
  size: number;
  /** SQL that each new connection runs first. */
  setup: string;
  /** No timeouts: for migrations, which may take long, or wait for another replica's. */
  patient?: boolean;
}

const CONNECT_MS = 5000;
const FROZEN_CLIENT_TIMEOUTS = "set idle_in_transaction_session_timeout = '5s'; set tcp_user_timeout = '5s'";
// Each query has its index. A plan made while a table was nearly empty would scan it, and be kept through a storm.
const QUERY_SETTINGS = `set lock_timeout = '6s'; set jit = off;
  set enable_seqscan = off; set enable_bitmapscan = off; set enable_hashjoin = off; set enable_mergejoin = off`;

export class Pool {
  readonly clients: pg.Pool;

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
    const session = new Session(client, this.options.patient ?? false);
    try {
      return await work(session);
    } finally {
      session.end();
    }
  }

  close(): Promise<void> {
    return this.clients.ending ? Promise.resolve() : this.clients.end();
  }
}
