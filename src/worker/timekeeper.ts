// The service's clock is steady. When the wall clock steps, it follows in the transaction that moves every stored
// deadline by as much, so that no wait gets longer or shorter. So a deadline must be worked out in the transaction that
// stores it.
import { type Clock, sleep } from '../base/clock.js';
import type { Log } from '../base/log.js';
import { SteadyClock } from '../base/steady-clock.js';
import { databaseTime, holdOffSteps, holdOffWrites, shiftWaits } from '../store/queries/clock.js';
import { readSetting, replaceSetting, type Settings, settleSetting } from '../store/queries/settings.js';
import { LostRace, type Store, type Tx } from '../store/store.js';
import { timeByUptime, withUptime } from './uptimes.js';

/** Less than this is drift, which is followed without moving any deadline. */
const STEP_MS = 2000;
/** Less than this is an error of measurement. */
const DRIFT_MS = 20;
const RECORD_EVERY_MS = 10_000;
/** This far past the stored time, a start may have met a step that running replicas are about to apply. */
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
  /** On the monotonic clock. */
  private recordedAt = 0;

  constructor(private readonly deps: TimekeeperDeps) {
    this.clock = new SteadyClock(deps.source);
  }

  /** Goes on from the stored time, and takes the step that there has been since, if any. */
  async start(): Promise<void> {
    const { store } = this.deps;
    const first = { at: await this.wallTime(), stepped_ms: 0 };
    await store.write((tx) => settleSetting(tx, 'clock', first));
    store.guardWrites?.((tx) => this.requireSameSteps(tx));
    while (!(await this.step(await this.resume())));
  }

  /** Every replica looks, so that a step does not wait for a leader. The first to see it takes it. */
  async keepTime(): Promise<void> {
    const ms = await this.compare();
    if (ms !== 0 || this.clock.monotonic() - this.recordedAt >= RECORD_EVERY_MS) await this.step(ms);
  }

  /** Sets the clock to the time that the stored deadlines go by. Resolves to how far the wall clock has stepped from it. */
  private async resume(mayWait: boolean = true): Promise<number> {
    const { store, source, trustsDatabase } = this.deps;
    const stored = (this.recorded = (await readSetting(store, 'clock')) ?? this.recorded);
    this.steppedMs = stored.stepped_ms;
    const wall = await this.wallTime();
    const known = timeByUptime(stored, source);
    // With no uptime to go by, only a running replica can tell a step forward from downtime.
    const mayHaveOthers = trustsDatabase && store.dialect.timeQuery !== null;
    if (mayWait && mayHaveOthers && known === null && wall - stored.at > GAP_MS)
      return sleep(source, WAIT_FOR_OTHERS_MS).then(() => this.resume(false));
    this.clock.moveBy((known ?? Math.max(stored.at, wall)) - this.clock.now());
    return this.stepOrDrift(await this.measure());
  }

  /** A replica that had not followed another's step would store times that are off by as much. */
  private async requireSameSteps(tx: Tx): Promise<void> {
    const { steppedMs } = this;
    holdOffSteps(tx);
    const stored = await readSetting(tx, 'clock');
    // If a step has been followed meanwhile, this answer may be the older one: its connection may be gone, with its lock.
    if (steppedMs === this.steppedMs) {
      if (!stored || stored.stepped_ms === steppedMs) return;
      this.followSteps(stored.stepped_ms);
    }
    throw new LostRace('the clock has stepped');
  }

  private followSteps(steppedMs: number): void {
    const ms = steppedMs - this.steppedMs;
    this.steppedMs = steppedMs;
    this.skippedMs += Math.max(0, ms);
    this.clock.moveBy(ms);
  }

  /** Resolves to the step that nobody has moved the deadlines for yet, or 0. */
  private async compare(): Promise<number> {
    const { clock, steppedMs } = this;
    const stored = (await readSetting(this.deps.store, 'clock')) ?? this.recorded;
    // A write has followed a step meanwhile, which may be newer than this one.
    if (steppedMs !== this.steppedMs) return 0;
    this.recorded = stored;
    this.followSteps(stored.stepped_ms);
    const ms = await this.measure();
    if (stored.stepped_ms !== this.steppedMs) return 0;
    // Another replica has stored a time by the new clock, so this one's machine was suspended.
    const wasSuspended = ms > 0 && stored.at > clock.now() + ms / 2;
    if (!wasSuspended) return this.stepOrDrift(ms);
    clock.moveBy(ms);
    return 0;
  }

  /** Follows drift at once. A step is handed back, since the deadlines must move with it. */
  private stepOrDrift(ms: number): number {
    if (Math.abs(ms) >= STEP_MS) return ms;
    if (Math.abs(ms) >= DRIFT_MS) this.clock.moveBy(ms);
    return 0;
  }

  /** How far the wall clock is surely ahead of the steady one. A slow answer only makes that less. */
  private async measure(): Promise<number> {
    const before = this.clock.now();
    const wall = await this.wallTime();
    return wall < before ? wall - before : Math.max(0, wall - this.clock.now());
  }

  private async wallTime(): Promise<number> {
    const { store, source, trustsDatabase } = this.deps;
    return Math.round((trustsDatabase ? await databaseTime(store) : null) ?? source.now());
  }

  /** Stores the time, and with it takes a step of `ms`. False if another replica has stored a time meanwhile. */
  private async step(ms: number): Promise<boolean> {
    const { clock, recorded } = this;
    const { store, log, source, reopenWindowMs } = this.deps;
    // On SQLite, the writes that share this commit must go by the new time already. On PostgreSQL others may be under
    // way as soon as this connection is lost, so the clock moves only for a step that is stored.
    const followEarly = ({ stepped_ms }: Settings['clock']): void => {
      if (!store.guardWrites) this.followSteps(stepped_ms);
    };
    const stepping = store.write(async (tx) => {
      followEarly(recorded);
      if (ms !== 0 && !(await holdOffWrites(tx))) return false;
      const next = withUptime({ ...recorded, at: clock.now() + ms, stepped_ms: recorded.stepped_ms + ms }, source);
      if (!(await replaceSetting(tx, 'clock', recorded, next))) return false;
      if (ms !== 0) await shiftWaits(tx, ms, clock.now() - reopenWindowMs);
      followEarly(next);
      tx.afterCommit(() => {
        if (this.steppedMs === recorded.stepped_ms) this.followSteps(next.stepped_ms);
        this.recorded = next;
        this.recordedAt = clock.monotonic();
      });
      return true;
    });
    const isTaken = await stepping.catch((error: unknown) => {
      followEarly(recorded);
      throw error;
    });
    if (!isTaken || ms === 0) return isTaken;
    const seconds = Math.round(Math.abs(ms) / 1000);
    log.warn(`the clock stepped ${ms < 0 ? 'back' : 'forward'} by ${seconds} s; every wait keeps its length`);
    return true;
  }
}
