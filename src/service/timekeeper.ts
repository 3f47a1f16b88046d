// The service's clock is steady. When the wall clock steps, it follows in the transaction that moves every stored
// deadline by as much, so that no wait gets longer or shorter.
import type { Clock } from '../base/clock.js';
import type { Log } from '../base/log.js';
import { Slots } from '../base/slots.js';
import { SteadyClock } from '../base/steady-clock.js';
import { databaseTime, shiftLateWrites, shiftWaits } from '../store/clock.js';
import { readSetting, replaceSetting, settleSetting } from '../store/settings.js';
import type { Store } from '../store/store.js';

/** Less than this is drift, which is followed without moving any deadline. */
const STEP_MS = 2000;
/** Less than this is an error of measurement. */
const DRIFT_MS = 20;
const RECORD_EVERY_MS = 10_000;
/** By then every replica has followed a step. */
const SETTLED_AFTER_MS = 1500;

export interface TimekeeperParts {
  store: Store;
  log: Log;
  source: Clock;
  /** Go by PostgreSQL's clock, so that replicas agree whatever their own clocks do. */
  trustsDatabase: boolean;
  reopenWindowMs: number;
}

export class Timekeeper {
  readonly clock: SteadyClock;
  /** The sum of the steps forward since the start. That time has not passed, so retention leaves it out. */
  skippedMs = 0;
  /** The time that the leader last stored, which tells what the stored deadlines go by. */
  private recorded = 0;
  private readonly turn = new Slots(1);
  private lastStepBack: { ms: number; settledAt: number } | null = null;

  constructor(private readonly parts: TimekeeperParts) {
    this.clock = new SteadyClock(parts.source);
  }

  /** A step back while tocsin was down shows in the stored time. A step forward looks like a longer downtime. */
  async start(): Promise<void> {
    const { store } = this.parts;
    this.clock.moveBy(await this.measure());
    const stored = await readSetting(store, 'clock');
    this.recorded = (stored ?? (await store.write((tx) => settleSetting(tx, 'clock', { at: this.clock.now() })))).at;
    const ms = this.clock.now() - this.recorded;
    if (ms > -STEP_MS) return;
    this.clock.moveBy(-ms);
    await this.step(ms);
  }

  /** For the leader, which alone moves the deadlines, since it is the one that acts on them. */
  lead(): Promise<void> {
    return this.inTurn(() => this.takeSteps());
  }

  /** For every replica. */
  follow(): Promise<unknown> {
    return this.inTurn(() => this.compare());
  }

  /** Two looks at once would both move the clock. */
  private async inTurn<T>(work: () => Promise<T>): Promise<T> {
    const release = await this.turn.acquire();
    return work().finally(release);
  }

  private async takeSteps(): Promise<void> {
    const { clock, lastStepBack } = this;
    const ms = await this.compare();
    if (ms !== 0) return this.step(ms);
    if (lastStepBack && clock.monotonic() >= lastStepBack.settledAt) {
      await this.parts.store.write((tx) => shiftLateWrites(tx, lastStepBack.ms, clock.now() - lastStepBack.ms / 2));
      this.lastStepBack = null;
    }
    if (clock.now() - this.recorded >= RECORD_EVERY_MS) await this.step(0);
  }

  /** Resolves to the step that nobody has moved the deadlines for yet, or 0. */
  private async compare(): Promise<number> {
    const at = (await readSetting(this.parts.store, 'clock'))?.at ?? this.recorded;
    const ms = await this.measure();
    const isStep = Math.abs(ms) >= STEP_MS;
    // Another replica has stored a time by the new clock: it has taken the step, or this process was suspended.
    const isTaken = at !== this.recorded && Math.abs(this.clock.now() + ms - at) < Math.abs(this.clock.now() - at);
    this.recorded = at;
    if (isStep && !isTaken) return ms;
    if (Math.abs(ms) >= DRIFT_MS) this.clock.moveBy(ms);
    return 0;
  }

  /** How far the wall clock is surely ahead of the steady one. A slow answer only makes that less. */
  private async measure(): Promise<number> {
    const { store, source, trustsDatabase } = this.parts;
    const before = this.clock.now();
    const wall = Math.round((trustsDatabase ? await databaseTime(store) : null) ?? source.now());
    return wall < before ? wall - before : Math.max(0, wall - this.clock.now());
  }

  /** Stores the time, and with it takes a step of `ms`, unless another replica has stored a time meanwhile. */
  private async step(ms: number): Promise<void> {
    const { clock } = this;
    const { store, log, reopenWindowMs } = this.parts;
    let moved = 0;
    const moveTo = (total: number): void => {
      clock.moveBy(total - moved);
      moved = total;
    };
    const stepping = store.write(async (tx) => {
      moveTo(0);
      const at = clock.now() + ms;
      if (!(await replaceSetting(tx, 'clock', { at: this.recorded }, { at }))) return false;
      if (ms !== 0) await shiftWaits(tx, ms, clock.now() - reopenWindowMs);
      // Not left to `afterCommit`: the writes that share this commit must go by the new time already.
      moveTo(ms);
      tx.afterCommit(() => (this.recorded = at));
      return true;
    });
    const isTaken = await stepping.catch((error: unknown) => {
      moveTo(0);
      throw error;
    });
    if (!isTaken || ms === 0) return;
    this.skippedMs += Math.max(0, ms);
    this.lastStepBack = ms < 0 ? { ms, settledAt: clock.monotonic() + SETTLED_AFTER_MS } : null;
    const seconds = Math.round(Math.abs(ms) / 1000);
    log.warn(`the clock stepped ${ms < 0 ? 'back' : 'forward'} by ${seconds} s; every wait keeps its length`);
  }
}
