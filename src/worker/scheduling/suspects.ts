// A crash takes every run in progress with it, so being there proves nothing. Runs that were there twice are suspects:
// they start one after another, the last one started goes first after a further crash, and only a crash at which a
// suspect ran alone counts against it.
import type { Clock } from '../../base/clock.js';
import type { Crashes, Run } from '../../store/tables.js';

/** No executor can have this name. */
export const SUSPECTS_LINE = 'a crash trial';

const SUSPECT_AFTER = 2;
const SET_ASIDE_AFTER = 2;
/** The next suspect waits this long for the last. It grows with each crash, for a run that takes long to cause one. */
const FIRST_TRIAL_MS = 5000;
const TRIAL_GROWTH = 4;
/** The runs of a crashed process are all found within this time. */
const GATHER_MS = 1000;

/** The run's crashes, with the one that its last worker has just had, if so. */
export function crashesOf({ crashes, worker }: Run, self: string): Crashes | null {
  if (worker === null || worker === self) return crashes;
  const { count, alone, trial } = crashes ?? { count: 0, alone: 0, trial: null };
  return { count: count + 1, alone: alone + Number(trial === 'alone'), trial };
}

export function isCrashCause(crashes: Crashes): boolean {
  return crashes.alone >= SET_ASIDE_AFTER;
}

/** The runs in this worker's hands that have been in a crash, and have not been cleared since. */
export class Suspects {
  private readonly inHand = new Set<string>();
  private trial: { id: string; crashes: Crashes; endsAt: number } | null = null;
  private gatheredAt: number;
  private next: string | null = null;

  /** Those that are in line already must not start ahead of those that the last process had in hand. */
  constructor(
    private readonly clock: Clock,
    takeoverMs: number,
  ) {
    this.gatheredAt = clock.monotonic() + takeoverMs + GATHER_MS;
  }

  /** After one crash a run just goes on, unless that would spoil a trial. */
  mustWait(id: string, { count }: Crashes): boolean {
    return (count >= SUSPECT_AFTER || this.isTrying()) && id !== this.next;
  }

  noteLinedUp(): void {
    this.gatheredAt = Math.max(this.gatheredAt, this.clock.monotonic() + GATHER_MS);
  }

  /** Tells the first in line, and gives how many may be woken. */
  offer(id: string): number {
    this.next = this.isTrying() || this.clock.monotonic() < this.gatheredAt ? null : id;
    return this.next ? 1 : 0;
  }

  /** What to store for a run that starts now, and for the suspect whose trial that ends. */
  starting(id: string, crashes: Crashes): { crashes: Crashes; replaced: { id: string; crashes: Crashes } | null } {
    const others = [...this.inHand].some((other) => other !== id);
    const trial = crashes.count < SUSPECT_AFTER ? null : others ? 'with_others' : 'alone';
    const last = this.trial?.id === id ? null : this.trial;
    return {
      crashes: { ...crashes, trial },
      replaced: last && { id: last.id, crashes: { ...last.crashes, trial: null } },
    };
  }

  started(id: string, crashes: Crashes): void {
    this.inHand.add(id);
    const length = FIRST_TRIAL_MS * TRIAL_GROWTH ** (crashes.count - SUSPECT_AFTER);
    this.trial = crashes.trial && { id, crashes, endsAt: this.clock.monotonic() + length };
    if (this.next === id) this.next = null;
  }

  /** It has been cleared, or let go. */
  dismiss(id: string): void {
    this.inHand.delete(id);
    if (this.trial?.id === id) this.trial = null;
  }

  private isTrying(): boolean {
    return this.trial !== null && this.clock.monotonic() < this.trial.endsAt;
  }
}
