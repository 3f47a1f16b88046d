import { Slots } from '../../base/slots.js';
import type { Call, Limit } from '../../engine/executor.js';

/**
 * A provider's slots. A call gives its slot up while it waits out a rate limit; otherwise the less severe alerts that came
 * first would hold them all, and go ahead of the critical ones when the limit lifts.
 */
export class ProviderSlots extends Slots implements Limit {
  // Slots are interchangeable, so it is not recorded which call holds which.
  private readonly leases: (() => void)[] = [];
  private activeCalls = 0;

  constructor(
    size: number,
    readonly name?: string,
  ) {
    super(size);
  }

  /** Resolves to the function that gives the slot back. */
  async take(rank: number, signal: AbortSignal, spare?: number): Promise<() => void> {
    this.leases.push(await this.acquire(rank, signal, spare));
    this.count(1);
    let isHeld = true;
    return () => {
      if (isHeld) this.count(-1);
      isHeld = false;
    };
  }

  /** Frees a slot during `wait`, then queues for one again. */
  async lendDuring<T>(wait: Promise<T>, { rank, signal }: Pick<Call, 'rank' | 'signal'>): Promise<T> {
    this.count(-1);
    try {
      const result = await wait;
      this.leases.push(await this.acquire(rank, signal));
      return result;
    } finally {
      this.count(1);
    }
  }

  private count(change: number): void {
    this.activeCalls += change;
    for (const release of this.leases.splice(Math.max(0, this.activeCalls))) release();
  }
}
