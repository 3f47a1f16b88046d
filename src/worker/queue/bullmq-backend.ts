// BullMQ's PostgreSQL backend, on connections that are set up and watched as the store's are.
import {
  type BackendFactory,
  ConnectionClosedError,
  type PgPool,
  type PgQueryResult,
  PostgresConnection,
  PostgresQueueBackend,
  runMigrations,
} from 'bullmq';
import { systemClock } from '../../base/clock.js';
import type { Log } from '../../base/log.js';
import type { Trust } from '../../base/network/trust.js';
import { repeat } from '../../base/repeat.js';
import { messageOf } from '../../base/text.js';
import { GatheredQueries } from '../../store/postgres/gathered-queries.js';
import { Pool } from '../../store/postgres/pool.js';
import { LostRace, StoreUnavailable } from '../../store/store.js';

/** One listens for new jobs, one takes the queries, and one the health check. */
const CONNECTIONS = 3;
// A crash may lose the last wake-ups, which the sweep repeats. A claim's commit also flushes its job's earlier one.
const SETUP = 'set search_path = bullmq; set synchronous_commit = off';
const SLOW_MS = 2000;

export class Backend {
  /** For BullMQ's `connection` option. */
  readonly connection: PgPool;
  /** When a query last failed or was slow, by `performance.now()`. */
  troubleAt = 0;
  private readonly pool: Pool;
  private readonly queries: GatheredQueries;
  private readonly shared: PostgresConnection;
  private down = false;

  constructor(
    private readonly url: string,
    private readonly trust: Trust,
    private readonly log: Log,
  ) {
    this.pool = new Pool(url, { size: CONNECTIONS, setup: SETUP, trust });
    this.queries = new GatheredQueries(this.pool);
    const { clients } = this.pool;
    const connection: PgPool = {
      query: (text, values = []) => this.query(text, [...values]),
      connect: () => clients.connect(),
      end: () => this.close(),
      // The pool hears its own errors.
      on: () => connection,
      removeAllListeners: () => connection,
    };
    this.connection = connection;
    this.shared = new PostgresConnection(connection);
  }

  /** For the queues and workers that never listen. BullMQ would not get over a failed first contact, so they share one. */
  readonly factory: BackendFactory<PostgresQueueBackend, PgPool> = (name, options) =>
    new PostgresQueueBackend(this.shared, name, options, false);

  async migrate(): Promise<void> {
    const patient = new Pool(this.url, { size: 1, setup: '', patient: true, trust: this.trust });
    const client = await patient.clients.connect();
    try {
      await runMigrations(client);
    } finally {
      client.release();
      await patient.close();
    }
    await this.shared.waitUntilReady();
  }

  /** In real time, which is what the locks go by. */
  repeat(everyMs: number, signal: AbortSignal, task: () => Promise<void>): Promise<void> {
    return repeat({ clock: systemClock, everyMs, signal, onError: this.report }, task);
  }

  /** An outage is reported once, by `query`. */
  readonly report = (error: unknown): void => {
    this.log[error instanceof ConnectionClosedError ? 'debug' : 'warn'](`the queue: ${messageOf(error)}`);
  };

  async check(): Promise<void> {
    const text = 'select (select 1 from job limit 1), (select 1 from dedup limit 1)';
    await this.pool.lend((session) => session.execute(text, []));
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  async query<Row>(text: string, values: unknown[]): Promise<PgQueryResult<Row>> {
    const began = performance.now();
    try {
      const { rows } = await this.queries.execute(text, values);
      this.down = false;
      return { rows: rows as Row[] };
    } catch (error) {
      if (error instanceof StoreUnavailable) {
        if (!this.down) this.log.warn(`the queue waits for ${error.message}`);
        this.down = true;
      } else if (!(error instanceof LostRace)) throw error;
      // BullMQ waits and tries again after this kind of error alone.
      throw new ConnectionClosedError(error.message);
    } finally {
      if (this.down || performance.now() - began > SLOW_MS) this.troubleAt = performance.now();
    }
  }
}
