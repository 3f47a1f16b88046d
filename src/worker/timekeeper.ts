// The service's clock is steady. When the wall clock steps, it follows in the transaction that moves every stored
// deadline by as much, so that no wait gets longer or shorter.
import type { Clock } from '../base/clock.js';
import type { Log } from '../base/log.js';
import { SteadyClock } from '../base/steady-clock.js';
import { databaseTime, holdOffSteps, holdOffWrites, shiftLateWrites, shiftWaits } from '../store/queries/clock.js';
import { readSetting, replaceSetting, type Settings, settleSetting } from '../store/queries/settings.js';
import { type Db, LostRace, type Store, type Tx } from '../store/store.js';

/** Less than this is drift, which is followed without moving any deadline. */
const STEP_MS = 2000;
/** Less than this is an error of measurement. */
const DRIFT_MS = 20;
const RECORD_EVERY_MS = 10_000;
/** By then a time that was worked out before a step has been stored. */
const SETTLED_AFTER_MS = 1500;

export interface TimekeeperDeps {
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
  /** The time that was last stored, which tells what the stored deadlines go by. */
  private recorded: Settings['clock'] = { at: 0, steps: 0 };
  /** How many of the stored steps this replica's clock has followed. */
  private steps = 0;
  private lastStepBack: { ms: number; settledAt: number } | null = null;

  constructor(private readonly parts: TimekeeperDeps) {
    this.clock = new SteadyClock(parts.source);
  }

  /** A step back while tocsin was down shows in the stored time. A step forward looks like a longer downtime. */
  async start(): Promise<void> {
    const { store } = this.parts;
    const stored = await readSetting(store, 'clock');
    this.clock.moveBy(await this.measure());
    const first = { at: this.clock.now(), steps: 0 };
    this.recorded = stored ?? (await store.write((tx) => settleSetting(tx, 'clock', first)));
    this.steps = this.recorded.steps;
    store.guardWrites?.((tx) => this.requireSameSteps(tx));
    const ms = this.clock.now() - this.recorded.at;
    if (ms > -STEP_MS) return;
    this.clock.moveBy(-ms);
    await this.step(ms);
  }

  /** Every replica looks, so that a step does not wait for a leader. The first to see it takes it. */
  async keepTime(): Promise<void> {
    const { clock, lastStepBack } = this;
    const ms = await this.compare();
    if (ms !== 0) return this.step(ms);
    if (lastStepBack && clock.monotonic() >= lastStepBack.settledAt) {
      await this.parts.store.write((tx) => shiftLateWrites(tx, lastStepBack.ms, clock.now() - lastStepBack.ms / 2));
      this.lastStepBack = null;
    }
    if (clock.now() - this.recorded.at >= RECORD_EVERY_MS) await this.step(0);
  }

  /** A replica that had not followed another's step would store times that are off by as much. */
  private async requireSameSteps(tx: Tx): Promise<void> {
    const { steps } = this;
    holdOffSteps(tx);
    const stored = await readSetting(tx, 'clock');
    if (!stored || stored.steps === steps) return;
    await this.followSteps(tx, stored.steps);
    throw new LostRace('the clock has stepped');
  }

  private async followSteps(db: Db, steps: number): Promise<void> {
    const wall = await this.wallTime(db);
    if (this.steps === steps) return;
    this.steps = steps;
    this.skippedMs += Math.max(0, wall - this.clock.now());
    this.clock.moveBy(wall - this.clock.now());
  }

  /** Resolves to the step that nobody has moved the deadlines for yet, or 0. */
  private async compare(): Promise<number> {
    const { clock, recorded: before } = this;
    const { at, steps } = (this.recorded = (await readSetting(this.parts.store, 'clock')) ?? before);
    if (steps !== this.steps) await this.followSteps(this.parts.store, steps);
    const ms = await this.measure();
    // A write has followed a newer step meanwhile.
    if (steps !== this.steps) return 0;
    // Another replica has stored a time by the new clock, so this process was suspended.
    const wasSuspended = at !== before.at && Math.abs(clock.now() + ms - at) < Math.abs(clock.now() - at);
    if (Math.abs(ms) >= STEP_MS && !wasSuspended) return ms;
    if (Math.abs(ms) >= DRIFT_MS) clock.moveBy(ms);
    return 0;
  }

  /** How far the wall clock is surely ahead of the steady one. A slow answer only makes that less. */
  private async measure(): Promise<number> {
    const before = this.clock.now();
    const wall = await this.wallTime(this.parts.store);
    return wall < before ? wall - before : Math.max(0, wall - this.clock.now());
  }

  private async wallTime(db: Db): Promise<number> {
    const { source, trustsDatabase } = this.parts;
    return Math.round((trustsDatabase ? await databaseTime(db) : null) ?? source.now());
  }

  /** Stores the time, and with it takes a step of `ms`, unless another replica has stored a time meanwhile. */
  private async step(ms: number): Promise<void> {
    const { clock, recorded } = this;
    const { store, log, reopenWindowMs } = this.parts;
    let moved = 0;
    const moveTo = (total: number): void => {
      clock.moveBy(total - moved);
      moved = total;
    };
    const stepping = store.write(async (tx) => {
      moveTo(0);
      if (ms !== 0 && !(await holdOffWrites(tx))) return false;
      const next = { at: clock.now() + ms, steps: recorded.steps + (ms === 0 ? 0 : 1) };
      if (!(await replaceSetting(tx, 'clock', recorded, next))) return false;
      if (ms !== 0) await shiftWaits(tx, ms, clock.now() - reopenWindowMs);
      // Not left to `afterCommit`: the writes that share this commit must go by the new time already.
      moveTo(ms);
      tx.afterCommit(() => {
        this.recorded = next;
        if (ms !== 0) this.steps = next.steps;
      });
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
