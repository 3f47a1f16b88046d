// Finds a run that crashes tocsin. A crash interrupts every active run, so one crash says nothing about any of them.
// A run that was active at two is a suspect. Suspects start one at a time (a "trial"), and the one started last goes
// first after another crash. A run is set aside after two crashes at which it was the only suspect running.
import type { Clock } from '../../base/clock.js';
import type { Crashes, Run } from '../../store/tables.js';

/** No executor can have this name. */
export const SUSPECTS_LINE = 'a crash trial';

const SUSPECT_AFTER = 2;
const SET_ASIDE_AFTER = 2;
/** A run can also be what freezes one replica after another. */
const MOST_EXCUSED = 3;
/** The next suspect waits this long for the last. It grows with each crash, for a run that takes long to cause one. */
const FIRST_TRIAL_MS = 5000;
const TRIAL_GROWTH = 4;
/** The runs of a crashed process are all found within this time. */
const FIND_ALL_MS = 1000;

/** The run's crashes, with the one that its last worker has just had, if so. */
export function crashesOf({ crashes, worker, waits_for }: Run, self: string): Crashes | null {
  if (worker === null || worker === self || waits_for === SUSPECTS_LINE) return crashes;
  const before = crashes ?? { count: 0, alone: 0, trial: null };
  return { ...before, count: before.count + 1, alone: before.alone + Number(before.trial === 'alone') };
}

/** Without the last one, whose worker has turned out to be alive. Null if that has been the excuse too often. */
export function withoutLastCrash({ count, alone, trial, excused = 0 }: Crashes): Crashes | null {
  if (excused >= MOST_EXCUSED) return null;
  return { count: count - 1, alone: alone - Number(trial === 'alone'), trial: null, excused: excused + 1 };
}

export function isCrashCause(crashes: Crashes): boolean {
  return crashes.alone >= SET_ASIDE_AFTER;
}

/** This worker's active runs that have been in a crash, and have not been cleared since. */
export class Suspects {
  private readonly active = new Set<string>();
  private trial: { id: string; crashes: Crashes; endsAt: number } | null = null;
  private noTrialBefore: number;

  /** No trial begins until the crashed process's runs have been taken over, since one of them may have to go first. */
  constructor(
    private readonly clock: Clock,
    takeoverMs: number,
  ) {
    this.noTrialBefore = clock.monotonic() + takeoverMs + FIND_ALL_MS;
  }

  /** Only the first of the line is woken, so any replica with room may start it, whichever one woke it. */
  mustWait({ waits_for }: Run, { count }: Crashes): boolean {
    return waits_for === SUSPECTS_LINE ? !this.hasRoom() : count >= SUSPECT_AFTER;
  }

  noteWaiting(): void {
    this.noTrialBefore = Math.max(this.noTrialBefore, this.clock.monotonic() + FIND_ALL_MS);
  }

  hasRoom(): boolean {
    return !this.isTrialOn() && this.clock.monotonic() >= this.noTrialBefore;
  }

  /** What to store for a run that starts now, and for the suspect whose trial that ends. */
  starting(id: string, crashes: Crashes): { crashes: Crashes; replaced: { id: string; crashes: Crashes } | null } {
    const others = [...this.active].some((other) => other !== id);
    const trial = crashes.count < SUSPECT_AFTER ? null : others ? 'with_others' : 'alone';
    const last = this.trial?.id === id ? null : this.trial;
    return {
      crashes: { ...crashes, trial },
      replaced: last && { id: last.id, crashes: { ...last.crashes, trial: null } },
    };
  }

  started(id: string, crashes: Crashes): void {
    this.active.add(id);
    const length = FIRST_TRIAL_MS * TRIAL_GROWTH ** (crashes.count - SUSPECT_AFTER);
    this.trial = crashes.trial && { id, crashes, endsAt: this.clock.monotonic() + length };
  }

  /** Its calls have ended without a crash, or it is no longer active. */
  forget(id: string): void {
    this.active.delete(id);
    if (this.trial?.id === id) this.trial = null;
  }

  private isTrialOn(): boolean {
    return this.trial !== null && this.clock.monotonic() < this.trial.endsAt;
  }
}
