import type { IntentDecision, Journal } from './host.js';

/** A journal for a run that belongs to no incident, and so may always send. Another pass can resume from it. */
export class MemoryJournal implements Journal {
  readonly past: Map<string, unknown>;

  constructor(past: Iterable<readonly [string, unknown]> = []) {
    this.past = new Map(past);
  }

  write(key: string, value: unknown): Promise<void> {
    if (this.past.has(key)) return Promise.reject(new Error(`internal error: "${key}" was journaled twice`));
    this.past.set(key, value);
    return Promise.resolve();
  }

  async claim(key: string, value: unknown): Promise<IntentDecision> {
    await this.write(key, value);
    return 'claimed';
  }

  release(key: string, value: unknown): Promise<void> {
    return this.write(key, value);
  }
}
