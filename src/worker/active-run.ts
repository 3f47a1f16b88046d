import { messageOf } from '../base/text.js';
import type { Host, PassOutcome, Pass } from '../engine/host.js';
import { startPass } from '../engine/pass.js';
import type { Pipeline } from '../pipeline/types.js';
import type { Catalog } from './pipelines/catalog.js';
import { emit } from '../incidents/change-incident.js';
import type { Service } from '../incidents/service.js';
import { approvalsOfRun } from '../store/queries/approvals.js';
import { findRun, updateRun } from '../store/queries/runs.js';
import type { Admission, Caller } from './scheduling/admission.js';
import type { Claimed } from './claim.js';
import { Lease, LeaseLost } from './lease.js';
import { endRun } from './end-run.js';
import { activityOf, parkRun } from './park.js';
import { storedApprovals, storedJournal } from './stored-journal.js';

/** What a worker needs beyond the use cases. */
export interface WorkerDeps {
  service: Service;
  catalog: Catalog;
  executors: Host['executors'];
  env: Host['env'];
}

interface Hooks {
  admission: Admission;
  onPause(paused: boolean): void;
  /** It was in a crash, and has now shown that it did not cause it. */
  onCleared(): void;
}

/** A shorter wait is cheaper to sit out than to replay. */
const PARK_AFTER_MS = 5000;
const SHOW_PROGRESS_EVERY_MS = 2000;

/** One claimed run, from its claim until it ends, parks or is taken away. */
export class ActiveRun implements Caller {
  readonly id: string;
  calls = 0;
  /** It has been parked in an executor's line. */
  isInLine = false;
  private isSuspected: boolean;
  private readonly lease: Lease;
  private pass: Pass | null = null;
  private suspended = false;
  private abandoned = false;
  private pokesHeard: number;
  private shownAt: number;
  private shown = '';

  constructor(
    private readonly deps: WorkerDeps,
    private readonly claimed: Claimed,
    private readonly hooks: Hooks,
  ) {
    this.id = claimed.run.id;
    this.isSuspected = claimed.run.crashes !== null;
    this.pokesHeard = claimed.run.pokes;
    this.shownAt = deps.service.clock.monotonic();
    this.lease = new Lease(deps.service, claimed.run, ({ pokes, paused }) => {
      if (paused !== this.suspended) hooks.onPause(paused);
      if (pokes > this.pokesHeard) this.listen();
    });
  }

  /** Resolves to whether it stopped because it was held. */
  async walk(): Promise<boolean> {
    const { run } = this.claimed;
    try {
      const pipeline = await this.deps.catalog.version(run.pipeline, run.pipeline_sha256);
      if (this.abandoned) return false;
      const pass = this.begin(pipeline);
      return await this.letGo(await pass.outcome, pass, pipeline);
    } catch (error) {
      this.pass?.abandon();
      throw this.abandoned ? new LeaseLost() : error;
    } finally {
      this.pass = null;
    }
  }

  suspend(suspended: boolean): void {
    if (suspended !== this.suspended) this.pass?.suspend(suspended);
    this.suspended = suspended;
  }

  parkIfWaiting(): void {
    this.pass?.parkIfWaiting();
  }

  callsCameBack(): void {
    if (!this.isSuspected) return;
    this.isSuspected = false;
    // It is written after their answers, which must be stored without a crash too.
    const clearing = this.lease.change(({ tx }) => updateRun(tx, this.id, { crashes: null }));
    void Promise.allSettled([clearing.then(() => this.hooks.onCleared())]);
  }

  abandon(): void {
    this.abandoned = true;
    this.lease.giveUp();
    this.pass?.abandon();
  }

  /** Brings the pass the decisions and the cancellation that have been stored for it. */
  listen(): void {
    const { log } = this.deps.service;
    // The next look tries again.
    this.catchUp().catch((error: unknown) => log.debug(`a run missed a poke: ${messageOf(error)}`));
  }

  check({ epoch, pokes }: { epoch: number; pokes: number }): void {
    if (!this.pass) return;
    if (epoch > this.claimed.run.epoch) return this.abandon();
    if (pokes > this.pokesHeard) this.listen();
    this.showProgress(this.pass);
  }

  private begin(pipeline: Pipeline): Pass {
    const { service, executors, env } = this.deps;
    const { claimed, lease } = this;
    const pass = startPass(pipeline, claimed.input, {
      clock: claimed.clock,
      masker: service.masker,
      journal: storedJournal(claimed, lease),
      approvals: storedApprovals(claimed, lease),
      executors,
      admit: (request) => this.hooks.admission.admit(this, request),
      env,
      stepTimeoutSeconds: service.config.runs.step_timeout_seconds,
      parkAfterMs: PARK_AFTER_MS,
      interrupted: claimed.interrupted,
      observer: service.watcher.passBegan(pipeline, claimed.input),
    });
    if (this.suspended) pass.suspend(true);
    if (claimed.run.cancellation) pass.cancel(claimed.run.cancellation);
    return (this.pass = pass);
  }

  private async letGo(outcome: PassOutcome, pass: Pass, pipeline: Pipeline): Promise<boolean> {
    const { run } = this.claimed;
    this.pass = null;
    if (outcome.state === 'ended') await this.lease.change((change) => endRun(change, run, outcome, pipeline));
    if (outcome.state !== 'parked') return false;
    const place = this.hooks.admission.placeFor(outcome.slotWait?.requests ?? []);
    await this.lease.change((change) => parkRun(change, this.claimed, outcome, place, pass.progress()));
    this.isInLine = place !== null;
    return outcome.suspended;
  }

  private async catchUp(): Promise<void> {
    const { store } = this.deps.service;
    const { id } = this.claimed.run;
    const run = await findRun(store, { id });
    const approvals = await approvalsOfRun(store, { run: id });
    if (!run || !this.pass) return;
    if (run.cancellation) this.pass.cancel(run.cancellation);
    for (const { request, decision } of approvals) if (decision) this.pass.decide(request.key, decision);
    this.pokesHeard = run.pokes;
  }

  private showProgress(pass: Pass): void {
    const { clock, log } = this.deps.service;
    if (clock.monotonic() - this.shownAt < SHOW_PROGRESS_EVERY_MS) return;
    this.shownAt = clock.monotonic();
    const activity = activityOf(pass.progress());
    if (JSON.stringify(activity) === this.shown) return;
    this.shown = JSON.stringify(activity);
    this.lease
      .change(async (change) => {
        await updateRun(change.tx, this.claimed.run.id, { activity });
        emit(change, { kind: 'changed' });
      })
      .catch((error: unknown) => log.debug(`a card missed some progress: ${messageOf(error)}`));
  }
}
