// The service's clock is steady. When the wall clock steps, it follows in the transaction that moves every stored
// deadline by as much, so that no wait gets longer or shorter.
import { type Clock, sleep } from '../base/clock.js';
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
/** Further than this from the stored time, a start may have met a step that running replicas are about to apply. */
const GAP_MS = 60_000;
const WAIT_FOR_OTHERS_MS = 3000;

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
  private recorded: Settings['clock'] = { at: 0, stepped_ms: 0 };
  /** The sum of the stored steps that this replica's clock has followed. */
  private steppedMs = 0;
  private lastStepBack: { ms: number; settledAt: number } | null = null;

  constructor(private readonly deps: TimekeeperDeps) {
    this.clock = new SteadyClock(deps.source);
  }

  /** A step back while tocsin was down shows in the stored time. A step forward looks like a longer downtime. */
  async start(): Promise<void> {
    const { store, source, trustsDatabase } = this.deps;
    const stored = await readSetting(store, 'clock');
    this.clock.moveBy(await this.measure());
    const mayHaveOthers = trustsDatabase && store.dialect.timeQuery !== null;
    // Only a running replica can tell a step from downtime, and it takes this one's first stored time as proof of none.
    if (mayHaveOthers && stored && Math.abs(this.clock.now() - stored.at) > GAP_MS)
      await sleep(source, WAIT_FOR_OTHERS_MS);
    const first = { at: this.clock.now(), stepped_ms: 0 };
    this.recorded = await store.write((tx) => settleSetting(tx, 'clock', first));
    this.steppedMs = this.recorded.stepped_ms;
    this.clock.moveBy(await this.measure());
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
      await this.deps.store.write((tx) => shiftLateWrites(tx, lastStepBack.ms, clock.now() - lastStepBack.ms / 2));
      this.lastStepBack = null;
    }
    if (clock.now() - this.recorded.at >= RECORD_EVERY_MS) await this.step(0);
  }

  /** A replica that had not followed another's step would store times that are off by as much. */
  private async requireSameSteps(tx: Tx): Promise<void> {
    const { steppedMs } = this;
    holdOffSteps(tx);
    const stored = await readSetting(tx, 'clock');
    if (!stored || stored.stepped_ms === steppedMs) return;
    await this.followSteps(tx, stored.stepped_ms);
    throw new LostRace('the clock has stepped');
  }

  /** The wall clock may have stepped again, and times that went by it already would be moved twice. */
  private async followSteps(db: Db, steppedMs: number): Promise<void> {
    const wall = await this.wallTime(db);
    const [stored, measured] = [steppedMs - this.steppedMs, wall - this.clock.now()];
    if (stored === 0) return;
    this.steppedMs = steppedMs;
    this.skippedMs += Math.max(0, stored);
    const hasSteppedAgain = Math.abs(measured) > GAP_MS && Math.abs(measured - stored) > GAP_MS;
    this.clock.moveBy(hasSteppedAgain ? stored : measured);
  }

  /** Resolves to the step that nobody has moved the deadlines for yet, or 0. */
  private async compare(): Promise<number> {
    const { clock, recorded: before } = this;
    const { at, stepped_ms } = (this.recorded = (await readSetting(this.deps.store, 'clock')) ?? before);
    if (stepped_ms !== this.steppedMs) await this.followSteps(this.deps.store, stepped_ms);
    const ms = await this.measure();
    // A write has followed a newer step meanwhile.
    if (stepped_ms !== this.steppedMs) return 0;
    // Another replica has stored a time by the new clock, so this process was suspended.
    const wasSuspended = at !== before.at && Math.abs(clock.now() + ms - at) < Math.abs(clock.now() - at);
    if (Math.abs(ms) >= STEP_MS && !wasSuspended) return ms;
    if (Math.abs(ms) >= DRIFT_MS) clock.moveBy(ms);
    return 0;
  }

  /** How far the wall clock is surely ahead of the steady one. A slow answer only makes that less. */
  private async measure(): Promise<number> {
    const before = this.clock.now();
    const wall = await this.wallTime(this.deps.store);
    return wall < before ? wall - before : Math.max(0, wall - this.clock.now());
  }

  private async wallTime(db: Db): Promise<number> {
    const { source, trustsDatabase } = this.deps;
    return Math.round((trustsDatabase ? await databaseTime(db) : null) ?? source.now());
  }

  /** Stores the time, and with it takes a step of `ms`, unless another replica has stored a time meanwhile. */
  private async step(ms: number): Promise<void> {
    const { clock, recorded } = this;
    const { store, log, reopenWindowMs } = this.deps;
    let moved = 0;
    const moveTo = (total: number): void => {
      clock.moveBy(total - moved);
      moved = total;
    };
    const stepping = store.write(async (tx) => {
      moveTo(0);
      if (ms !== 0 && !(await holdOffWrites(tx))) return false;
      const next = { at: clock.now() + ms, stepped_ms: recorded.stepped_ms + ms };
      if (!(await replaceSetting(tx, 'clock', recorded, next))) return false;
      if (ms !== 0) await shiftWaits(tx, ms, clock.now() - reopenWindowMs);
      // Not left to `afterCommit`: the writes that share this commit must go by the new time already.
      moveTo(ms);
      tx.afterCommit(() => {
        this.recorded = next;
        if (ms !== 0) this.steppedMs = next.stepped_ms;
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
