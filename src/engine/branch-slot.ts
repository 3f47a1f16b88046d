import type { Slots } from '../base/slots.js';

// A branch that returns from an approval gets a slot before those that have not begun.
const RETURNING = 0;
const NEW = 1;

/** A branch's slot under its group's `max_concurrency`. It is freed while the whole branch waits for approvals. */
export class BranchSlot {
  private users = 0;
  private isOccupied = false;
  private taken: Promise<void> | undefined;
  private release: (() => void) | undefined;

  /** With no arguments, there is no limit. */
  constructor(
    private readonly outer: BranchSlot | null = null,
    private readonly slots: Slots | null = null,
    private readonly isEnding: () => boolean = () => false,
  ) {}

  async acquire(): Promise<void> {
    this.users++;
    if (!this.isOccupied) this.taken = this.take(this.taken ? RETURNING : NEW);
    this.isOccupied = true;
    await this.taken;
  }

  /** A branch that is ending keeps its slot until it has ended, as its approvals are about to be withdrawn. */
  leave(hasEnded: boolean = false): void {
    if (--this.users > 0 || (!hasEnded && this.isEnding())) return;
    this.isOccupied = false;
    this.release?.();
    this.outer?.leave();
  }

  private async take(rank: number): Promise<void> {
    await this.outer?.acquire();
    // A branch that only comes back to end must not queue behind the branches that its ending would cancel.
    this.release = rank === RETURNING && this.isEnding() ? undefined : await this.slots?.acquire(rank);
  }
}
