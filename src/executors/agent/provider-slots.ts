import { Slots } from '../../base/slots.js';
import type { Call, Limit } from '../../engine/executor.js';

/**
 * A provider's slots. A call gives its slot up while it waits out a rate limit; otherwise the mild alerts that came
 * first would hold them all, and go ahead of the critical ones when the limit lifts.
 */
export class ProviderSlots implements Limit {
  private readonly slots: Slots;
  // Nothing ties a call to the slot that was taken for it, and any one of them is as good as another.
  private readonly leases: (() => void)[] = [];
  private seated = 0;

  constructor(
    readonly size: number,
    readonly name?: string,
  ) {
    this.slots = new Slots(size);
  }

  get free(): number {
    return this.slots.free;
  }

  /** Resolves to the function that gives the slot back. */
  async take(rank: number, signal: AbortSignal, spare?: number): Promise<() => void> {
    this.leases.push(await this.slots.acquire(rank, signal, spare));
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
      this.leases.push(await this.slots.acquire(rank, signal));
      return result;
    } finally {
      this.count(1);
    }
  }

  private count(change: number): void {
    this.seated += change;
    for (const release of this.leases.splice(Math.max(0, this.seated))) release();
  }
}
