import type { Clock } from '../../base/clock.js';
import type { Limit } from '../../engine/executor.js';
import type { Slot, SlotRequest } from '../../engine/calls/slot.js';

/** Where a run stands in a line: by priority, and then the oldest first. */
export interface LinePosition {
  priority: number;
  id: string;
}

export function isAhead(a: LinePosition, b: LinePosition): boolean {
  return a.priority === b.priority ? a.id < b.id : a.priority < b.priority;
}

/** Approved and critical work. */
export const isUrgent = (priority: number): boolean => priority <= 0;

/** 0 for remediations, 1 for critical alerts, and 2 for all others. */
export const tierOf = (priority: number): number => Math.sign(priority) + 1;

export function lineName({ executor, limit }: Pick<SlotRequest, 'executor' | 'limit'>): string {
  return limit?.name ? `${executor}/${limit.name}` : executor;
}

/** A call from its admission until it gives its slot back. */
export interface Admitted extends LinePosition {
  /** Null while it waits for its executor's slot. */
  slot: Slot | null;
  /** When it got that slot. */
  since: number;
  /** As last counted. */
  toolCalls: number;
  isTakenBack: boolean;
}

/** The calls of one executor, or of one provider of the built-in agent, on this replica. */
export class WaitingLine {
  readonly calls = new Set<Admitted>();
  /** The first run that waits for it in the database, and has not been woken. */
  first: LinePosition | null = null;
  /** When the executor last answered or used a tool, or got a call while idle. */
  activeAt = 0;
  /** A call timed out, and nothing has been heard since that call began. */
  hasTimedOut = false;
  private readonly callsByTier = [0, 0, 0];

  constructor(
    readonly name: string,
    readonly executor: string,
    readonly limit: Limit | undefined,
    private readonly clock: Clock,
  ) {}

  hasCallsLike(priority: number): boolean {
    return this.callsByTier[tierOf(priority)] !== 0;
  }

  /** The last free slot is kept for urgent work, unless it is the only one. */
  spareFor(priority: number): number {
    return isUrgent(priority) || this.limit?.size === 1 ? 0 : 1;
  }

  /** How many more calls of this priority could start now. */
  room(priority: number): number {
    if (!this.limit) return Infinity;
    return this.limit.free + (isUrgent(priority) ? this.recallable().length : -this.spareFor(priority));
  }

  /** Frees a slot, if a read of lesser severity has one: the least severe, and of those the one that has done least. */
  takeOneBack(): void {
    const [call] = this.recallable().sort((a, b) => b.priority - a.priority || b.since - a.since);
    if (!call) return;
    call.isTakenBack = true;
    call.slot?.call?.takeBack?.();
  }

  add(call: Admitted): void {
    if (this.calls.size === 0 && !this.hasTimedOut) this.activeAt = this.clock.monotonic();
    this.calls.add(call);
    this.count(call, 1);
  }

  remove(call: Admitted): void {
    const ending = call.slot?.call?.ending;
    if (ending === 'answered') this.noteActivity(call);
    if (ending === 'timed_out' && this.activeAt <= call.since) this.hasTimedOut = true;
    this.calls.delete(call);
    this.count(call, -1);
  }

  /** An urgent call that gets through on the spare slot says nothing of those that fill the rest. */
  noteActivity({ priority }: Admitted): void {
    if (isUrgent(priority) && this.hasCallsLike(1)) return;
    this.activeAt = this.clock.monotonic();
    this.hasTimedOut = false;
  }

  private count({ priority }: Admitted, change: number): void {
    this.callsByTier[tierOf(priority)] = (this.callsByTier[tierOf(priority)] ?? 0) + change;
  }

  // A call that waits out a rate limit may have lent its slot already.
  private recallable(): Admitted[] {
    return [...this.calls].filter(({ priority, isTakenBack, slot }) => {
      const call = slot?.call;
      return !isUrgent(priority) && !isTakenBack && call?.takeBack && !call.ending && !call.isRateLimited();
    });
  }
}
