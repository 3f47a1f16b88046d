import type { Intent, IntentDecision, Journal } from './host.js';

export type Judge = (intent: Intent) => IntentDecision;

/** A journal for a run that belongs to no incident, and so may send unless `judge` says no. Another pass can resume from it. */
export class MemoryJournal implements Journal {
  readonly past: Map<string, unknown>;

  constructor(
    past: Iterable<readonly [string, unknown]> = [],
    private readonly judge: Judge = () => 'claimed',
  ) {
    this.past = new Map(past);
  }

  write(key: string, value: unknown): Promise<void> {
    if (this.past.has(key)) return Promise.reject(new Error(`internal error: "${key}" was journaled twice`));
    this.past.set(key, value);
    return Promise.resolve();
  }

  async claim(key: string, value: unknown, intent: Intent): Promise<IntentDecision> {
    const decision = this.judge(intent);
    if (decision === 'claimed') await this.write(key, value);
    return decision;
  }

  release(key: string, value: unknown): Promise<void> {
    return this.write(key, value);
  }
}
