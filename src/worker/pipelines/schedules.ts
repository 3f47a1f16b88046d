// Every replica looks at the schedules of its own pipelines, so a due time waits for no leader.
import { HOUR_MS } from '../../base/clock.js';
import { changeIncident, emit, withIncident } from '../../incidents/change-incident.js';
import { markEscalated } from '../../incidents/operations.js';
import { escalateIfForgotten } from '../../incidents/schedules/paused-check.js';
import { isScheduled, lastIncident, type Scheduled, waitOf } from '../../incidents/schedules/schedule-view.js';
import { startCheck } from '../../incidents/schedules/start-check.js';
import type { Service } from '../../incidents/service.js';
import { close } from '../../incidents/stopped-alerts.js';
import { markUnreported } from '../../store/queries/incidents.js';
import { allSchedules, dropSchedule, planSchedule } from '../../store/queries/schedules.js';
import type { ScheduleState } from '../../store/calendar-tables.js';
import type { Incident, PipelineVersion } from '../../store/tables.js';
import type { Catalog } from './catalog.js';

const MINUTE_MS = 60_000;
/** As in Vixie cron, a longer step back is a correction: the times that have passed were not the real ones. */
const CORRECTION_MS = 3 * HOUR_MS;

export class Schedules {
  /** By pipeline, on the monotonic clock: since when a due time has waited for the run before it. */
  private readonly waitingSince = new Map<string, number>();

  constructor(
    private readonly service: Service,
    private readonly catalog: Catalog,
    private readonly worker: { paused: boolean },
  ) {}

  async startDue(): Promise<void> {
    const scheduled = this.catalog.all().filter(isScheduled);
    if (scheduled.length === 0) return;
    const states = new Map((await allSchedules(this.service.store, {})).map((state) => [state.pipeline, state]));
    await Promise.all(scheduled.map((pipeline) => this.follow(pipeline, states.get(pipeline.name))));
  }

  /** No pass would ever resolve the incident of a schedule that is gone, so it expires, which closes its page. */
  async retireRemoved(): Promise<void> {
    const { service, catalog } = this;
    for (const state of await allSchedules(service.store, {})) {
      const { pipeline } = state;
      const own = catalog.named(pipeline);
      if (own?.schedule) continue;
      if (await this.isServedElsewhere(({ name, sha256 }) => name === pipeline && sha256 !== own?.sha256)) continue;
      const last = await lastIncident(service, state);
      // Its run may yet open the incident.
      if (last?.status === 'checking') continue;
      await service.store.write(async (tx) => {
        if ((await dropSchedule(tx, state)) === 0 || last?.status !== 'open') return;
        await withIncident(service, tx, last.id, async (change) => {
          if (change.incident.status !== 'open') return;
          await markUnreported(tx, { incident: last.id, keys: [last.id] });
          await close(change, 'expired');
        });
      });
    }
  }

  private async follow(pipeline: Scheduled, state: ScheduleState | undefined): Promise<void> {
    const { service, waitingSince } = this;
    const now = service.clock.now();
    if (state?.rule !== ruleOf(pipeline) || followsStepBack(pipeline, state, now)) return this.plan(pipeline, state);
    const last = state.next_at <= now ? await lastIncident(service, state) : undefined;
    const wait = state.next_at <= now ? waitOf(service, pipeline, last, this.worker.paused) : 'time';
    if (last && wait === 'last_run') return this.escalateIfStuck(pipeline.name, last);
    waitingSince.delete(pipeline.name);
    if (wait === 'pause') await escalateIfForgotten(service, pipeline, state, last);
    if (wait === null) await startCheck(service, pipeline, state);
  }

  /** A new or edited schedule counts from now. While replicas disagree, the one that is stored stays. */
  private async plan(pipeline: Scheduled, state: ScheduleState | undefined): Promise<void> {
    const { store, clock } = this.service;
    const rule = ruleOf(pipeline);
    if (state && state.rule !== rule && (await this.isServedElsewhere(({ sha256 }) => sha256 === state.sha256))) return;
    await store.write((tx) => {
      const now = clock.now();
      const times = { planned_at: now, next_at: pipeline.schedule.next(now), was: state?.planned_at ?? -1 };
      return planSchedule(tx, { pipeline: pipeline.name, rule, sha256: pipeline.sha256, ...times });
    });
  }

  private async isServedElsewhere(test: (version: PipelineVersion) => boolean): Promise<boolean> {
    return (await this.catalog.disagreements()).some(({ replica }) => replica.versions.some(test));
  }

  /** A run that never ends would stop its schedule, and nobody would know. */
  private async escalateIfStuck(name: string, last: Incident): Promise<void> {
    const { service, waitingSince } = this;
    const now = service.clock.monotonic();
    const since = waitingSince.get(name) ?? now;
    waitingSince.set(name, since);
    if (now - since < HOUR_MS || last.status !== 'checking') return;
    await changeIncident(service, last.id, (change) => {
      if (change.incident.status !== 'checking') return;
      markEscalated(change);
      emit(change, { kind: 'unattended' });
    });
  }
}

function ruleOf({ schedule }: Scheduled): string {
  return `${schedule.cron} ${schedule.timezone}`;
}

/** After a step back no time comes twice, unless that would leave a check silent for much longer than its interval. */
function followsStepBack({ schedule }: Scheduled, { planned_at, next_at }: ScheduleState, now: number): boolean {
  const stepMs = planned_at - now;
  return stepMs > CORRECTION_MS || (stepMs > MINUTE_MS && schedule.next(next_at) - next_at < HOUR_MS);
}
