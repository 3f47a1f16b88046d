import type { Pipeline } from '../../pipeline/types.js';
import { findIncident } from '../../store/queries/incidents.js';
import { noteScheduledRun, takeDueTime } from '../../store/queries/schedules.js';
import type { Tx } from '../../store/store.js';
import type { ScheduleState } from '../../store/calendar-tables.js';
import type { Run } from '../../store/tables.js';
import { emit, saveIncident, withIncident } from '../change-incident.js';
import { hideCheck, markSeen, presentMode, resetAttention } from '../operations.js';
import { ownIncident, saveOwnAlert } from '../own-incident.js';
import { queueRun, SCHEDULED } from '../runs/queue-run.js';
import type { Service } from '../service.js';
import type { Scheduled } from './schedule-view.js';
import { scheduledAlert } from './scheduled-alert.js';

/** Takes the due time and queues its run in one transaction, so it starts once, whichever replica dies and when. */
export function startCheck(service: Service, pipeline: Scheduled, state: ScheduleState): Promise<void> {
  return service.store.write(async (tx) => {
    const now = service.clock.now();
    if (state.next_at > now) return;
    // Counted from now, so all the times that were missed make one run.
    const taken = { ...state, due_at: state.next_at, next_at: pipeline.schedule.next(now), planned_at: now };
    if ((await takeDueTime(tx, { ...taken, was: state.planned_at })) === 0) return;
    const run = await queueCheck(service, tx, pipeline, state);
    if (run) await noteScheduledRun(tx, { pipeline: pipeline.name, incident_id: run.incident_id, run_id: run.id });
  });
}

/** No limit on runs applies: a schedule has only one unfinished run, at its author's pace. */
async function queueCheck(service: Service, tx: Tx, pipeline: Pipeline, state: ScheduleState): Promise<Run | null> {
  const alert = service.redactAlert(scheduledAlert(pipeline, state.next_at));
  const last = state.incident_id === null ? undefined : await findIncident(tx, { id: state.incident_id });
  if (last?.status === 'open') {
    const joined = await withIncident(service, tx, last.id, async (change) => {
      const { status, run_id, run_unfinished, audience } = change.incident;
      if (status !== 'open') return 'closed';
      // A person has just started a run, which stands for this one.
      if (run_unfinished) return null;
      // Nobody was called while it was in shadow mode.
      if (audience.mode === 'shadow' && presentMode(service, pipeline.name) === 'live') resetAttention(change);
      // Whoever was called about its pause has not seen it fail.
      else if (run_id === null) resetAttention(change);
      markSeen(change);
      await saveOwnAlert(change, alert);
      emit(change, { kind: 'changed' });
      return queueRun(change, pipeline, SCHEDULED);
    });
    if (joined !== 'closed') return joined;
  }
  const change = await ownIncident(service, tx, { sender: SCHEDULED, source: 'schedule' }, pipeline, alert, last);
  hideCheck(change);
  const run = await queueRun(change, pipeline, SCHEDULED);
  await saveIncident(change, null);
  return run;
}
