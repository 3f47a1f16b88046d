// A pause with no end may be forgotten, and a check that does not run is as silent as one that passes.
import { HOUR_MS } from '../../base/clock.js';
import type { ScheduleState } from '../../store/calendar-tables.js';
import { noteHeldCheck, noteScheduledRun } from '../../store/queries/schedules.js';
import type { Incident } from '../../store/tables.js';
import { type Change, changeIncident, emit, saveIncident } from '../change-incident.js';
import { holdAlerts } from '../maintenance/hold.js';
import { covers } from '../maintenance/pauses.js';
import { hideCheck, markEscalated, skipRun, stopEscalationTimer } from '../operations.js';
import { ownIncident } from '../own-incident.js';
import { SCHEDULED } from '../runs/queue-run.js';
import type { Service } from '../service.js';
import type { Scheduled } from './schedule-view.js';
import { scheduledAlert } from './scheduled-alert.js';

/** For a due time that waits for a pause. After an hour it opens an incident, which the next pass resolves. */
export async function escalateIfForgotten(
  service: Service,
  pipeline: Scheduled,
  { next_at, planned_at }: ScheduleState,
  last: Incident | undefined,
): Promise<void> {
  const now = service.clock.now();
  const overdueAt = next_at + HOUR_MS;
  const isKnown = last?.status === 'open' || (last?.status === 'closed' && (last.closed_at ?? 0) >= overdueAt);
  if (now < overdueAt || isKnown) return;
  const alert = service.redactAlert(scheduledAlert(pipeline, next_at));
  const ending = service.pauses.of(pipeline.name, now).filter(({ ends_at }) => ends_at !== null);
  if (covers(ending, alert)) return;

  const escalate = (change: Change): void => {
    if (change.incident.status !== 'checking') return;
    stopEscalationTimer(change);
    markEscalated(change);
    emit(change, { kind: 'schedule_paused', dueAt: next_at });
  };
  if (last?.status === 'checking') return changeIncident(service, last.id, escalate);
  await service.store.write(async (tx) => {
    if ((await noteHeldCheck(tx, { pipeline: pipeline.name, was: planned_at, now: service.clock.now() })) === 0) return;
    const change = await ownIncident(service, tx, { sender: SCHEDULED, source: 'schedule' }, pipeline, alert, last);
    hideCheck(change);
    await holdAlerts(change);
    skipRun(change, 'paused');
    escalate(change);
    await saveIncident(change, null);
    await noteScheduledRun(tx, { pipeline: pipeline.name, incident_id: change.incident.id, run_id: null });
  });
}
