import type { Slots } from '../base/slots.js';

// A branch that comes back from a person goes before those that have not begun.
const RETURNING = 0;
const NEW = 1;

/** A branch's place under its group's `max_concurrency`. It is held while anything in the branch can move. */
export class Seat {
  private sitters = 0;
  private taken: Promise<void> | undefined;
  private release: (() => void) | undefined;

  /** With no arguments, a seat that nothing limits. */
  constructor(
    private readonly outer: Seat | null = null,
    private readonly slots: Slots | null = null,
  ) {}

  async sit(): Promise<void> {
    if (this.sitters++ === 0) this.taken = this.take(this.taken ? RETURNING : NEW);
    await this.taken;
  }

  leave(): void {
    if (--this.sitters > 0) return;
    this.release?.();
    this.outer?.leave();
  }

  private async take(rank: number): Promise<void> {
    await this.outer?.sit();
    this.release = await this.slots?.acquire(rank);
  }
}
