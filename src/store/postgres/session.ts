import type pg from 'pg';
import utils from 'pg/lib/utils.js';
import type { QueryResult } from '../store.js';
import { needsNewConnection, toStoreError } from './errors.js';
import { Packet, type Statement } from './packet.js';

/** Longer than `lock_timeout`, which in turn is longer than a frozen replica can hold a lock. */
export const ANSWER_MS = 7000;
/** So that neither writing a packet nor answering it takes long. */
const MOST_VALUES_IN_PACKET = 10_000;
const ROLLBACK = 'rollback';

interface Pending extends Statement {
  resolve?: ((result: QueryResult) => void) | undefined;
  reject?: ((error: Error) => void) | undefined;
}

/** A borrowed connection. The statements of one tick, and those that come while an answer is due, share a packet. */
export class Session {
  /** The first error. Nothing is sent after it but a rollback. */
  private failure: Error | null = null;
  private readonly pending: Pending[] = [];
  private state: 'idle' | 'gathering' | 'waiting' = 'idle';
  private readonly watchdog: NodeJS.Timeout | undefined;

  constructor(
    private readonly client: pg.PoolClient,
    patient: boolean,
  ) {
    if (!patient) this.watchdog = setTimeout(() => this.giveUp(), ANSWER_MS);
  }

  execute(text: string, values: unknown[]): Promise<QueryResult> {
    return new Promise((resolve, reject) => this.send(text, values, resolve, reject));
  }

  send(text: string, values: unknown[], resolve?: Pending['resolve'], reject?: Pending['reject']): void {
    this.pending.push({ text, values: values.map(utils.prepareValue), resolve, reject });
    if (this.state === 'idle') this.gather();
  }

  /** Resolves to the first error, of which `cause` may be only a consequence. */
  async rollBack(cause: Error): Promise<Error> {
    const failure = (this.failure ??= cause);
    await Promise.allSettled([this.execute(ROLLBACK, [])]);
    return failure;
  }

  end(): void {
    clearTimeout(this.watchdog);
    this.client.release(needsNewConnection(this.failure));
  }

  /** A tick that a microtask asks for comes after all other microtasks, so after all that can go on has. */
  private gather(): void {
    this.state = 'gathering';
    queueMicrotask(() => process.nextTick(() => this.flush()));
  }

  private flush(): void {
    const statements = this.takePending();
    this.state = statements.length > 0 ? 'waiting' : 'idle';
    if (statements.length === 0) return;
    this.watchdog?.refresh();
    const answered = (outcome: QueryResult[] | Error): void => {
      if (Array.isArray(outcome)) outcome.forEach((result, index) => statements[index]?.resolve?.(result));
      else {
        const failure = (this.failure ??= toStoreError(outcome));
        for (const { reject } of statements) reject?.(failure);
      }
      this.gather();
    };
    this.client.query(new Packet(statements, answered));
  }

  private takePending(): Pending[] {
    const { pending, failure } = this;
    if (failure) {
      for (const { text, reject } of pending) if (text !== ROLLBACK) reject?.(failure);
      return pending.splice(0).filter(({ text }) => text === ROLLBACK);
    }
    let size = 0;
    const last = pending.findIndex(({ values }) => (size += values.length) >= MOST_VALUES_IN_PACKET);
    return pending.splice(0, last === -1 ? pending.length : last + 1);
  }

  private giveUp(): void {
    if (this.state === 'waiting')
      this.client.connection.stream.destroy(new Error(`no answer in ${ANSWER_MS / 1000} s`));
  }
}
