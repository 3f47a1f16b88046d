import { messageOf } from '../base/text.js';
import { hasEvidence } from '../engine/evidence.js';
import type { Host, PassOutcome, Pass } from '../engine/host.js';
import { startPass } from '../engine/pass.js';
import { standingOf } from '../engine/trust/standing.js';
import type { Pipeline } from '../pipeline/types.js';
import type { Catalog } from './pipelines/catalog.js';
import { emit } from '../incidents/change-incident.js';
import { latestMarks } from '../incidents/marks/track-record.js';
import type { Service } from '../incidents/service.js';
import { approvalsOfRun } from '../store/queries/approvals.js';
import { findRun, updateRun } from '../store/queries/runs.js';
import type { Run } from '../store/tables.js';
import type { Admission, Caller } from './scheduling/admission.js';
import type { Claimed, Claimer } from './claim.js';
import { Lease, LeaseLost } from './lease.js';
import { endRun } from './end-run.js';
import { activityOf, parkRun } from './park.js';
import { storedApprovals, storedJournal } from './stored-journal.js';
import { relatedOf } from '../incidents/outages/related.js';
import { findIncident } from '../store/queries/incidents.js';

/** What a worker needs beyond the use cases. */
export interface WorkerDeps {
  service: Service;
  catalog: Catalog;
  executors: Host['executors'];
  env: Host['env'];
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
  private deliveredSignals: number;
  private shownAt: number;
  private shown = '';
  private hasNewEvidence = false;

  constructor(
    private readonly deps: WorkerDeps,
    private readonly claimed: Claimed,
    private readonly worker: Claimer & { admission: Admission },
  ) {
    this.id = claimed.run.id;
    this.isSuspected = claimed.run.crashes !== null;
    this.deliveredSignals = claimed.run.pokes;
    this.shownAt = deps.service.clock.monotonic();
    this.lease = new Lease(deps.service, claimed.run, (paused) => this.setPaused(paused));
  }

  /** Resolves to whether it stopped because of a pause or a shutdown. */
  async execute(): Promise<boolean> {
    const { run } = this.claimed;
    try {
      const pipeline = await this.deps.catalog.version(run.pipeline, run.pipeline_sha256);
      if (this.lease.isLost) return false;
      const pass = this.begin(pipeline);
      return await this.release(await pass.outcome, pass, pipeline);
    } catch (error) {
      this.pass?.abandon();
      throw this.lease.isLost ? new LeaseLost() : error;
    } finally {
      this.pass = null;
    }
  }

  /** No step starts while tocsin is paused or shutting down. */
  setPaused(paused: boolean): void {
    const suspended = paused || this.worker.isStopping;
    if (suspended !== this.suspended) this.pass?.suspend(suspended);
    this.suspended = suspended;
  }

  parkIfWaiting(): void {
    this.pass?.parkIfWaiting();
  }

  onCallsEnded(): void {
    if (!this.isSuspected) return;
    this.isSuspected = false;
    // Through the lease, so that it follows the calls' answers: storing those could be what causes the crash.
    const clearing = this.lease.change(({ tx }) => updateRun(tx, this.id, { crashes: null }));
    void Promise.allSettled([clearing.then(() => this.worker.suspects.forget(this.id))]);
  }

  abandon(): void {
    this.lease.isLost = true;
    this.pass?.abandon();
  }

  /** Acts on the run's row as polled. This is the only way in which a decision or cancellation reaches a live pass. */
  async follow({ epoch, pokes }: Pick<Run, 'epoch' | 'pokes'>): Promise<void> {
    const { pass, id } = this;
    const { store } = this.deps.service;
    if (!pass) return;
    if (epoch > this.claimed.run.epoch) return this.abandon();
    this.showProgress(pass);
    if (pokes <= this.deliveredSignals) return;
    const cancellation = (await findRun(store, { id }))?.cancellation;
    const approvals = await approvalsOfRun(store, { run: id });
    if (!this.pass) return;
    if (cancellation) pass.cancel(cancellation);
    for (const { request, decision } of approvals) if (decision) pass.decide(request.key, decision);
    this.deliveredSignals = pokes;
  }

  private begin(pipeline: Pipeline): Pass {
    const { service, executors, env } = this.deps;
    const { claimed, lease } = this;
    const watcher = service.watcher.passBegan(pipeline, claimed.input);
    const pass: Pass = startPass(pipeline, claimed.input, {
      clock: claimed.clock,
      masker: service.masker,
      journal: storedJournal(claimed, lease, service.spending),
      approvals: storedApprovals(claimed, lease, pipeline, () => pass.progress()),
      executors,
      admit: (request) => this.worker.admission.admit(this, request),
      standing: async (question) =>
        standingOf(await latestMarks(service.store, question.record, service.clock.now()), question),
      related: async () => {
        const incident = await findIncident(service.store, { id: claimed.run.incident_id });
        return incident && relatedOf(service, service.store, incident);
      },
      env,
      stepTimeoutSeconds: service.config.runs.step_timeout_seconds,
      prices: service.config.prices,
      dailyBudget: service.spending.dailyBudget,
      parkAfterMs: PARK_AFTER_MS,
      interrupted: claimed.interrupted,
      observer: {
        ...watcher,
        stepFinished: (step) => {
          watcher.stepFinished?.(step);
          this.hasNewEvidence ||= hasEvidence(step);
        },
      },
    });
    if (this.suspended) pass.suspend(true);
    if (claimed.run.cancellation) pass.cancel(claimed.run.cancellation);
    return (this.pass = pass);
  }

  private async release(outcome: PassOutcome, pass: Pass, pipeline: Pipeline): Promise<boolean> {
    const { run } = this.claimed;
    this.pass = null;
    if (outcome.state === 'ended')
      await this.lease.change((change) => endRun(change, { ...run, marked: this.lease.marked }, outcome, pipeline));
    if (outcome.state !== 'parked') return false;
    const place = this.worker.admission.placeFor(outcome.slotWait?.requests ?? []);
    await this.lease.change((change) => parkRun(change, this.claimed, outcome, place, pass.progress()));
    this.isInLine = place !== null;
    return outcome.suspended;
  }

  private showProgress(pass: Pass): void {
    const { clock, log } = this.deps.service;
    if (!this.hasNewEvidence && clock.monotonic() - this.shownAt < SHOW_PROGRESS_EVERY_MS) return;
    this.hasNewEvidence = false;
    this.shownAt = clock.monotonic();
    const activity = activityOf(pass.progress(), this.claimed.input.related !== undefined);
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
