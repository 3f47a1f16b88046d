import type { Slots } from '../base/slots.js';

// A branch that comes back from a person goes before those that have not begun.
const RETURNING = 0;
const NEW = 1;

/** A branch's place under its group's `max_concurrency`. It is held while anything in the branch can move. */
export class Seat {
  private sitters = 0;
  private isHeld = false;
  private taken: Promise<void> | undefined;
  private release: (() => void) | undefined;

  /** With no arguments, a seat that nothing limits. */
  constructor(
    private readonly outer: Seat | null = null,
    private readonly slots: Slots | null = null,
    private readonly isEnding: () => boolean = () => false,
  ) {}

  async sit(): Promise<void> {
    this.sitters++;
    if (!this.isHeld) this.taken = this.take(this.taken ? RETURNING : NEW);
    this.isHeld = true;
    await this.taken;
  }

  /** A branch that is ending keeps its place until it has ended, as its approvals are about to be withdrawn. */
  leave(hasEnded: boolean = false): void {
    if (--this.sitters > 0 || (!hasEnded && this.isEnding())) return;
    this.isHeld = false;
    this.release?.();
    this.outer?.leave();
  }

  private async take(rank: number): Promise<void> {
    await this.outer?.sit();
    // A branch that only comes back to end must not queue behind the branches that its ending would cancel.
    this.release = rank === RETURNING && this.isEnding() ? undefined : await this.slots?.acquire(rank);
  }
}
