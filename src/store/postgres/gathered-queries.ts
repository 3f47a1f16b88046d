// Statements that each stand alone, but share a round trip and a commit with those that come at about the same time.
import { setImmediate } from 'node:timers/promises';
import { isOutage, type QueryResult } from '../store.js';
import type { Pool } from './pool.js';

/** They fit in one packet, and so fail or commit together. */
const MOST_AT_ONCE = 100;

interface WaitingQuery {
  text: string;
  values: unknown[];
  resolve: (result: QueryResult) => void;
  reject: (error: unknown) => void;
}

/** One batch is under way at a time, since two could deadlock. */
export class GatheredQueries {
  private readonly waiting: WaitingQuery[] = [];
  private isSending = false;

  constructor(private readonly pool: Pool) {}

  execute(text: string, values: unknown[]): Promise<QueryResult> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ text, values, resolve, reject });
      if (!this.isSending) void this.sendAll();
    });
  }

  private async sendAll(): Promise<void> {
    this.isSending = true;
    while (this.waiting.length > 0) {
      await setImmediate();
      await this.send(this.waiting.splice(0, MOST_AT_ONCE));
    }
    this.isSending = false;
  }

  private async send(batch: WaitingQuery[]): Promise<void> {
    try {
      const results = await this.pool.lend((session) =>
        Promise.all(batch.map(({ text, values }) => session.execute(text, values))),
      );
      results.forEach((result, index) => batch[index]?.resolve(result));
    } catch (error) {
      for (const query of batch) {
        if (batch.length === 1 || isOutage(error)) query.reject(error);
        else await this.send([query]);
      }
    }
  }
}
