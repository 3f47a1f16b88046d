// Decides which calls may start, so that the runs that wait for one executor never fill `runs.max_concurrency`.
import type { Clock } from '../../base/clock.js';
import type { Slot, SlotRequest } from '../../engine/calls/slot.js';
import { type Admitted, isAhead, isUrgent, WaitingLine, lineName, type LinePosition, tierOf } from './line.js';
import type { PlaceInLine } from '../park.js';

/** A shorter wait is a busy moment, and costs less to sit out than to park the run or to abort another's call. */
const SHORT_WAIT_MS = 200;
/** Of the run slots, critical alerts leave this share to other executors, and lesser alerts twice as much. */
const SHARE_PER_TIER = 1 / 16;

/** A run that this worker has claimed. */
export interface Caller {
  readonly id: string;
  /** How many of its calls have been admitted. */
  calls: number;
  /** Parks it as soon as it only waits. */
  parkIfWaiting(): void;
  /** The last of its calls has been answered, or has timed out. */
  onCallsEnded(): void;
}

interface Waiter extends LinePosition {
  caller: Caller;
  line: WaitingLine;
  since: number;
}

export class Admission {
  readonly lines = new Map<string, WaitingLine>();
  /** Until they have their executor's slot. */
  private readonly waiters = new Set<Waiter>();
  /** Those that have not been admitted, in order. */
  private blocked: { waiter: Waiter; admit: () => void }[] = [];
  /** Runs with a call that has been admitted. */
  private callers = 0;

  constructor(
    private readonly runSlots: number,
    private readonly clock: Clock,
  ) {}

  async admit(caller: Caller, request: SlotRequest): Promise<Slot> {
    const { priority, signal } = request;
    const line = this.lineOf(request);
    const since = this.clock.monotonic();
    const waiter = { id: caller.id, priority, caller, line, since };
    const call: Admitted = { id: caller.id, priority, slot: null, since, toolCalls: 0, isTakenBack: false };
    let cancelTakeBack: (() => void) | undefined;
    this.waiters.add(waiter);
    try {
      if (this.mayEnter(waiter)) this.enter(waiter, call);
      else await this.block(waiter, call, signal);
      if (isUrgent(priority) && line.limit?.free === 0)
        cancelTakeBack = this.clock.after(SHORT_WAIT_MS, () => line.takeOneBack());
      const release = await request.acquire(line.spareFor(priority));
      call.since = this.clock.monotonic();
      return (call.slot = {
        release: () => {
          release?.();
          this.leave(waiter, call);
        },
      });
    } catch (error) {
      this.leave(waiter, call);
      throw error;
    } finally {
      cancelTakeBack?.();
      this.waiters.delete(waiter);
    }
  }

  /** How many runs of this priority are worth waking from a line. One that is new to this replica gets a try. */
  room(name: string, priority: number): number {
    const line = this.lines.get(name);
    return line ? Math.min(line.room(priority), this.runRoom(line, priority)) : 1;
  }

  /** Tells the first run that still waits in each line of the database. */
  setFirst(places: ReadonlyMap<string, LinePosition>): void {
    for (const line of this.lines.values()) line.first = places.get(line.name) ?? null;
    this.admitBlocked();
  }

  /** A run stands in one line only: the one that moved last, so that a hung executor holds up none of its branches. */
  placeFor(awaited: SlotRequest[]): PlaceInLine | null {
    const [best] = awaited.toSorted(
      (a, b) => this.lineOf(b).activeAt - this.lineOf(a).activeAt || a.priority - b.priority,
    );
    return best ? { waits_for: lineName(best), wait_priority: best.priority } : null;
  }

  hasWaiters(line: WaitingLine): boolean {
    return line.first !== null || [...this.waiters].some((waiter) => waiter.line === line);
  }

  /** Parks runs that wait out of turn, and when run slots are scarce, all that only wait. */
  makeRoom(active: readonly Caller[]): void {
    const isCrowded = active.length > this.mostCallers(1);
    const now = this.clock.monotonic();
    const waitingInTurn = new Set<Caller>();
    for (const waiter of this.waiters) {
      if (isOutOfTurn(waiter) || (isCrowded && now - waiter.since >= SHORT_WAIT_MS)) waiter.caller.parkIfWaiting();
      else waitingInTurn.add(waiter.caller);
    }
    // These may be sitting out a short delay.
    if (isCrowded)
      for (const caller of active) if (caller.calls === 0 && !waitingInTurn.has(caller)) caller.parkIfWaiting();
  }

  private lineOf(request: SlotRequest): WaitingLine {
    const name = lineName(request);
    let line = this.lines.get(name);
    if (!line) this.lines.set(name, (line = new WaitingLine(name, request.executor, request.limit, this.clock)));
    return line;
  }

  private mostCallers(priority: number): number {
    return this.runSlots - Math.ceil(this.runSlots * tierOf(priority) * SHARE_PER_TIER);
  }

  /** The share that is left is for each line's first call of each tier. */
  private runRoom(line: WaitingLine, priority: number): number {
    return Math.max(this.mostCallers(priority) - this.callers, line.hasCallsLike(priority) ? 0 : 1);
  }

  /** A run with a call in flight holds its run slot in any case. */
  private mayEnter(waiter: Waiter): boolean {
    return waiter.caller.calls > 0 || (!isOutOfTurn(waiter) && this.runRoom(waiter.line, waiter.priority) > 0);
  }

  private enter({ caller, line }: Waiter, call: Admitted): void {
    if (caller.calls++ === 0) this.callers++;
    line.add(call);
  }

  private leave({ caller, line }: Waiter, call: Admitted): void {
    if (!line.calls.has(call)) return;
    line.remove(call);
    if (--caller.calls > 0) return;
    this.callers--;
    const ending = call.slot?.call?.ending;
    if (ending === 'answered' || ending === 'timed_out') caller.onCallsEnded();
    this.admitBlocked();
  }

  private block(waiter: Waiter, call: Admitted, signal: AbortSignal): Promise<void> {
    if (isOutOfTurn(waiter)) waiter.caller.parkIfWaiting();
    return new Promise((resolve, reject) => {
      const giveUp = (): void => {
        this.blocked = this.blocked.filter((each) => each.waiter !== waiter);
        reject(signal.reason as Error);
      };
      const admit = (): void => {
        signal.removeEventListener('abort', giveUp);
        this.enter(waiter, call);
        resolve();
      };
      signal.addEventListener('abort', giveUp, { once: true });
      this.blocked.splice(this.blocked.findLastIndex((each) => !isAhead(waiter, each.waiter)) + 1, 0, {
        waiter,
        admit,
      });
    });
  }

  private admitBlocked(): void {
    if (this.blocked.length === 0) return;
    for (const each of this.blocked.splice(0)) {
      if (this.mayEnter(each.waiter)) each.admit();
      else this.blocked.push(each);
    }
  }
}

function isOutOfTurn(waiter: Waiter): boolean {
  return waiter.line.first !== null && isAhead(waiter.line.first, waiter);
}
