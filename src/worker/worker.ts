import { waitAtMost } from '../base/clock.js';
import { newId } from '../base/ids.js';
import { repeat } from '../base/repeat.js';
import { messageOf } from '../base/text.js';
import type { Ticket } from '../incidents/runs/queue.js';
import { readPast } from '../incidents/runs/journal-rows.js';
import { ticketOf } from '../incidents/runs/queue-run.js';
import { changeIncident } from '../incidents/change-incident.js';
import { Refusal } from '../incidents/refusal.js';
import { forgetWorker } from '../store/queries/lines.js';
import { dueRuns, leases, lockRun } from '../store/queries/runs.js';
import { isOutage } from '../store/store.js';
import { ActiveRun, type WorkerDeps } from './active-run.js';
import { Admission } from './scheduling/admission.js';
import { endBrokenRun } from './broken-run.js';
import { type Claimer, claimRun } from './claim.js';
import { excuseSuspects } from './scheduling/excuse-suspects.js';
import { HangWatch } from './scheduling/hangs.js';
import { LeaseLost } from './lease.js';
import { Suspects } from './scheduling/suspects.js';
import { LineWaker } from './scheduling/wake-lines.js';
import { isPaused } from '../incidents/pause.js';

const EVERYTHING = { from: 0, before: Number.MAX_SAFE_INTEGER, limit: Number.MAX_SAFE_INTEGER };
const MOST_CHECKED_AT_ONCE = 500;
const POLL_MS = 250;

/** Advances the runs that the queue hands to this process. */
export class Worker implements Claimer {
  readonly id = newId();
  readonly suspects: Suspects;
  readonly hangs: HangWatch;
  paused = false;
  isStopping = false;
  readonly admission: Admission;
  private readonly lines: LineWaker;
  private preloading: Promise<unknown> | null = null;
  /** How far `wakeLost` has come through the due runs. */
  private checkedUpTo = 0;
  private readonly active = new Map<string, ActiveRun>();
  private readonly stopped = new AbortController();
  private following: Promise<void> | null = null;

  constructor(private readonly deps: WorkerDeps) {
    const { service } = deps;
    this.suspects = new Suspects(service.clock, service.queue.takeoverMs);
    this.admission = new Admission(service.config.runs.max_concurrency, service.clock);
    this.hangs = new HangWatch(this.admission, service.clock, service.log);
    this.lines = new LineWaker(service, this.admission, this.suspects);
  }

  get busy(): number {
    return this.active.size;
  }

  async start(): Promise<void> {
    const { service } = this.deps;
    this.paused = await isPaused(service.store);
    this.following = this.followActiveRuns();
    await service.queue.start((ticket, signal) => this.advance(ticket, signal));
    await Promise.all([this.wakeDue(EVERYTHING), this.wakeLines()]);
  }

  /** Finds a pause that another replica has stored, and gives free slots to the runs that wait for them. */
  async poll(): Promise<void> {
    this.admission.makeRoom([...this.active.values()]);
    this.hangs.check();
    await this.setPaused(await isPaused(this.deps.service.store));
    await this.wakeLines();
    if (!this.lines.hasLines) return;
    this.preloadExecutors();
    await excuseSuspects(this.deps.service, this.id);
  }

  async setPaused(paused: boolean): Promise<void> {
    if (paused === this.paused) return;
    this.paused = paused;
    for (const run of this.active.values()) run.setPaused(paused);
    // An active run may be parking for the pause at this very moment.
    if (!paused) await this.wakeDue(EVERYTHING, { evenIfActive: true });
  }

  /** A wake-up is lost when its process dies, or a claim cannot be stored. Resolves to whether more may be lost. */
  async wakeLost(): Promise<boolean> {
    if (this.paused) return false;
    const [from, before, limit] = [this.checkedUpTo, this.deps.service.clock.now(), MOST_CHECKED_AT_ONCE];
    const { dueTimes, woken } = await this.wakeDue({ from, before, limit });
    this.checkedUpTo = dueTimes.length < limit ? 0 : Math.max(from + 1, ...dueTimes);
    return woken > 0 && this.checkedUpTo > 0;
  }

  /** Calls in flight get `graceMs` to finish and be stored; no new one starts. */
  async stop(graceMs: number): Promise<void> {
    const { queue, clock, store } = this.deps.service;
    this.isStopping = true;
    for (const run of this.active.values()) run.setPaused(true);
    // Stored first, since a supervisor may not wait out the grace period.
    const active = { ids: [...this.active.keys()], worker: this.id };
    const noted = Promise.allSettled([store.write((tx) => forgetWorker(tx, active))]);
    const drained = queue.drain();
    await waitAtMost(clock, graceMs, drained);
    for (const run of this.active.values()) run.abandon();
    this.stopped.abort();
    await Promise.all([drained, noted, this.following]);
  }

  /** Polls the rows of the active runs, and at once when this replica stores a decision. It outlasts the grace period. */
  private followActiveRuns(): Promise<void> {
    const { store, clock, log, wakeUps } = this.deps.service;
    const onError = (error: unknown): void => log.debug(`a run missed a decision: ${messageOf(error)}`);
    const schedule = { clock, everyMs: POLL_MS, signal: this.stopped.signal, wakeUp: wakeUps.decisions, onError };
    return repeat(schedule, async () => {
      const runs = new Map(this.active);
      const rows = runs.size > 0 ? await leases(store, { ids: [...runs.keys()] }) : [];
      // Not awaited, so that the next approval does not wait behind a storm of cancellations.
      for (const row of rows) runs.get(row.id)?.follow(row).catch(onError);
    });
  }

  /** Under a backlog, loading a library on first use is slow, and would delay an urgent run's first call. */
  private preloadExecutors(): void {
    this.preloading ??= Promise.allSettled([...this.deps.executors.values()].map(async (each) => each.preload?.()));
  }

  private async wakeLines(): Promise<void> {
    if (!this.paused && !this.isStopping) await this.lines.wake();
  }

  private async wakeDue(
    range: typeof EVERYTHING,
    { evenIfActive = false } = {},
  ): Promise<{ dueTimes: number[]; woken: number }> {
    const { store, queue } = this.deps.service;
    const all = await dueRuns(store, range);
    const missing = all.length > 0 && !evenIfActive ? await queue.missing(all.map(({ id }) => id)) : null;
    const due = all.filter(({ id }) => missing?.has(id) ?? true);
    for (const run of due) queue.wake(ticketOf(run), run.due_at ?? undefined);
    return { dueTimes: all.map(({ due_at }) => due_at ?? 0), woken: due.length };
  }

  private async advance(ticket: Ticket, signal: AbortSignal | null): Promise<void> {
    const { service } = this.deps;
    let run: ActiveRun | undefined;
    let epoch: number | null = null;
    try {
      const claim = await changeIncident(service, ticket.incident_id, (change) => claimRun(change, ticket.id, this));
      if (!claim) return;
      epoch = claim.run.epoch;
      const past = claim.start ?? (await readPast(service.store, ticket.id));
      if (!past) throw new Error('it has begun and has no journal');
      const claimed = { input: past.input, past: past.past, ...claim };
      this.active.get(ticket.id)?.abandon();
      const mine = (run = new ActiveRun(this.deps, claimed, this));
      this.active.set(ticket.id, mine);
      mine.setPaused(claimed.paused);
      signal?.addEventListener('abort', () => mine.abandon());
      if (signal?.aborted) mine.abandon();
      const suspended = await mine.execute();
      if (suspended && !this.paused && !this.isStopping) service.queue.wake({ ...ticket, priority: 0 });
    } catch (error) {
      // Retention may have removed the incident of an old wake-up.
      if (error instanceof LeaseLost || error instanceof Refusal) return;
      await this.failRun(ticket, epoch, error).catch((cause: unknown) => {
        service.log.error(`a run could not go on, and will be tried again: ${messageOf(cause)}`, { run: ticket.id });
      });
    } finally {
      if (epoch !== null && this.active.get(ticket.id) === run) {
        this.active.delete(ticket.id);
        this.suspects.forget(ticket.id);
      }
      if (run && (run.isInLine || this.lines.hasLines)) void this.wakeLines();
      // Another replica takes it up, also when the grace period has cut it off.
      if (this.isStopping) service.queue.wake({ ...ticket, priority: 0 });
    }
  }

  /** Ends it, since a retry would break the same way and nobody would be told. `epoch` is null if it was not claimed. */
  private async failRun({ id, incident_id }: Ticket, epoch: number | null, error: unknown): Promise<void> {
    if (isOutage(error)) throw error;
    const { service } = this.deps;
    await changeIncident(service, incident_id, async (change) => {
      const run = await lockRun(change.tx, { id });
      // Another worker has taken it since, and may have ended it and dropped the journal that this one was to read.
      if (run?.finished_at !== null || run.epoch !== (epoch ?? run.epoch)) return;
      service.log.error(`a run broke: ${messageOf(error)}`, { run: id, stack: (error as Error).stack });
      await endBrokenRun(change, run, 'failed', service.masker.text(messageOf(error)));
    });
  }
}
