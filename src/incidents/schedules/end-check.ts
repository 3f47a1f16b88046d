// What the end of a run means for a schedule's incident, and who hears of it.
import { hasPassed, wasCalledOff } from '../../engine/passed.js';
import type { EndedBy } from '../../engine/result.js';
import { markResolved } from '../../store/queries/incidents.js';
import { updateRun } from '../../store/queries/runs.js';
import { anyFailureSince, latestEndings } from '../../store/queries/schedules.js';
import { type Change, emit } from '../change-incident.js';
import type { IncidentEvent } from '../events.js';
import { needsReminder } from '../intake/apply-update.js';
import { countRunToday } from '../operations.js';
import { SCHEDULED } from '../runs/queue-run.js';
import { close } from '../stopped-alerts.js';

type RunEnded = Extract<IncidentEvent, { kind: 'run_ended' }>;

const callsPeople = (ending: EndedBy | null | undefined): boolean =>
  ending?.action === 'escalate' || ending?.action === 'fail';

/** In place of emitting `event`, once the run is stored as ended. */
export async function endCheck(change: Change, event: RunEnded): Promise<void> {
  const { tx, incident } = change;
  const { result } = event;
  const passed = hasPassed(event);
  if (incident.status === 'checking') {
    // A check that runs every minute would bury all other verdicts in the queue of those to mark.
    if (passed || wasCalledOff(event)) return updateRun(tx, result.id, { to_mark: 0 });
    emit(change, event);
    countRunToday(change);
    if (isFlapping(change)) emit(change, { kind: 'flapping' });
  } else if (incident.status !== 'open' || result.status === 'cancelled') {
    emit(change, event);
  } else if (passed && (await staysOpen(change, event))) {
    emit(change, { kind: 'changed' });
  } else if (passed) {
    emit(change, event);
    await markResolved(tx, { incident: incident.id, keys: [incident.id] });
    await close(change, 'resolved');
  } else {
    emit(change, await toldOfFailure(change, event));
  }
}

/** For a schedule, `runs_today` counts the incidents that its runs' endings have opened. */
function isFlapping({ service, incident }: Change): boolean {
  return incident.runs_today > service.config.incidents.max_runs_per_day;
}

/** Otherwise a flapping check would page at every other run. A person's re-run still resolves it. */
async function staysOpen(change: Change, { result }: RunEnded): Promise<boolean> {
  if (!isFlapping(change) || result.started_by !== SCHEDULED) return false;
  const since = change.now - change.service.config.incidents.reopen_window_seconds * 1000;
  return (await anyFailureSince(change.tx, { incident: change.incident.id, since })).length > 0;
}

/** People are called once. After that the thread hears only of an ending that differs from the last. */
async function toldOfFailure(change: Change, event: RunEnded): Promise<IncidentEvent> {
  const { tx, incident } = change;
  const { status, ended_by } = event.result;
  const [, ...earlier] = await latestEndings(tx, { incident: incident.id, since: incident.attention_reset_at ?? 0 });
  const wereCalled = earlier.some(({ verdict }) => callsPeople(verdict?.ended_by));
  const [last] = earlier;
  if (!last || (callsPeople(ended_by) && !wereCalled)) return event;
  // Whoever approved a fix believes that it has helped.
  const wasAsked = event.result.steps.some(({ kind, status }) => kind === 'approval' && status === 'completed');
  if (wasAsked) return event;
  const isSame = last.status === status && last.verdict?.ended_by?.step === ended_by?.step;
  if (!isSame && !isFlapping(change)) return { ...event, isRepeat: true };
  return { kind: needsReminder(change) ? 'still_firing' : 'changed' };
}
