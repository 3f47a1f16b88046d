import { isoTime } from '../../base/text.js';
import type { Pipeline, Schedule } from '../../pipeline/types.js';
import { findIncident } from '../../store/queries/incidents.js';
import { allSchedules } from '../../store/queries/schedules.js';
import type { ScheduleState } from '../../store/calendar-tables.js';
import type { Incident } from '../../store/tables.js';
import { covers } from '../maintenance/pauses.js';
import type { Service } from '../service.js';
import { scheduledAlert } from './scheduled-alert.js';

export type Scheduled = Pipeline & { schedule: Schedule };

export interface ScheduleView {
  pipeline: string;
  cron: string;
  timezone: string;
  next_due_at: string;
  /** Why a time that is due has not started yet. */
  waits_for: 'pause' | 'last_run' | null;
  last_due_at: string | null;
  last_run_id: string | null;
  /** Null unless one is open. */
  incident_id: string | null;
}

export function isScheduled(pipeline: Pipeline): pipeline is Scheduled {
  return pipeline.schedule !== null;
}

export async function lastIncident({ store }: Service, state?: ScheduleState): Promise<Incident | undefined> {
  return state?.incident_id ? findIncident(store, { id: state.incident_id }) : undefined;
}

/** What keeps a due time from starting. `isPaused` is the pause of everything. */
export function waitOf(
  service: Service,
  pipeline: Pipeline,
  last: Incident | undefined,
  isPaused: boolean,
): ScheduleView['waits_for'] {
  const now = service.clock.now();
  const alert = service.redactAlert(scheduledAlert(pipeline, now));
  if (isPaused || covers(service.pauses.of(pipeline.name, now), alert)) return 'pause';
  return last?.run_unfinished ? 'last_run' : null;
}

export async function scheduleViews(
  service: Service,
  pipelines: Pipeline[],
  isPaused: boolean,
): Promise<ScheduleView[]> {
  const scheduled = pipelines.filter(isScheduled).sort((a, b) => (a.name < b.name ? -1 : 1));
  const rows = scheduled.length > 0 ? await allSchedules(service.store, {}) : [];
  const states = new Map(rows.map((state) => [state.pipeline, state]));
  const now = service.clock.now();
  return Promise.all(
    scheduled.map(async (pipeline) => {
      const { name, schedule } = pipeline;
      const state = states.get(name);
      const last = await lastIncident(service, state);
      const next = state?.next_at ?? schedule.next(now);
      return {
        pipeline: name,
        cron: schedule.cron,
        timezone: schedule.timezone,
        next_due_at: isoTime(next),
        waits_for: next <= now ? waitOf(service, pipeline, last, isPaused) : null,
        last_due_at: isoTime(state?.last_at ?? null),
        last_run_id: last ? (state?.run_id ?? null) : null,
        incident_id: last?.status === 'open' ? last.id : null,
      };
    }),
  );
}
