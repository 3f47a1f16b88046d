import type { Slots } from '../base/slots.js';

// A branch that comes back from a person goes before those that have not begun.
const RETURNING = 0;
const NEW = 1;

/** A branch's place under its group's `max_concurrency`. It is held while anything in the branch can move. */
export class BranchSlot {
  private sitters = 0;
  private isSuspended = false;
  private taken: Promise<void> | undefined;
  private release: (() => void) | undefined;

  /** With no arguments, a seat that nothing limits. */
  constructor(
    private readonly outer: BranchSlot | null = null,
    private readonly slots: Slots | null = null,
    private readonly isEnding: () => boolean = () => false,
  ) {}

  async acquire(): Promise<void> {
    this.sitters++;
    if (!this.isSuspended) this.taken = this.take(this.taken ? RETURNING : NEW);
    this.isSuspended = true;
    await this.taken;
  }

  /** A branch that is ending keeps its place until it has ended, as its approvals are about to be withdrawn. */
  leave(hasEnded: boolean = false): void {
    if (--this.sitters > 0 || (!hasEnded && this.isEnding())) return;
    this.isSuspended = false;
    this.release?.();
    this.outer?.leave();
  }

  private async take(rank: number): Promise<void> {
    await this.outer?.acquire();
    // A branch that only comes back to end must not queue behind the branches that its ending would cancel.
    this.release = rank === RETURNING && this.isEnding() ? undefined : await this.slots?.acquire(rank);
  }
}
