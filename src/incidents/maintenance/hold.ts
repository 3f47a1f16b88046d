// What a pause does to an incident. Each effect leaves a row in `holds`, by which the pause's end finds the incident.
import { isMadeUp } from '../../alerts/alert.js';
import { CRITICAL } from '../../alerts/severity.js';
import { approvalsOfRun } from '../../store/queries/approvals.js';
import { markNews, presentAlerts } from '../../store/queries/incidents.js';
import { saveHolds } from '../../store/queries/pauses.js';
import { returnDueTime } from '../../store/queries/schedules.js';
import { begunByRun } from '../../store/queries/side-effects.js';
import type { Run, StoredAlert } from '../../store/tables.js';
import { withdrawOfRun } from '../approvals/settle.js';
import { isUnderWay } from '../attention.js';
import { type Change, emit } from '../change-incident.js';
import { markRunRequeued, setRunWanted, skipRun } from '../operations.js';
import { cancelRun, unfinishedRuns } from '../runs/control.js';
import { readPast } from '../runs/journal-rows.js';
import { isAutomatic } from '../runs/queue-run.js';
import { type KnownPause, sortByPauses } from './pauses.js';

/** An incident's present alerts: those that a pause covers, which are at least one, and the rest. */
export interface Hold {
  held: StoredAlert[];
  free: StoredAlert[];
}

const CANCELLATION = { reason: 'a pause for maintenance covers its alert', soft: true };

export function pausesOf({ service, incident, now }: Change): KnownPause[] {
  return service.pauses.of(incident.pipeline, now);
}

/** Null if no pause covers any of its alerts. With none in force, it makes no query. */
export async function holdAlerts(change: Change, pauses = pausesOf(change)): Promise<Hold | null> {
  if (pauses.length === 0) return null;
  const { tx, incident } = change;
  const { covering, ...hold } = await sortByPauses(pauses, await presentAlerts(tx, incident.id));
  await saveHolds(
    tx,
    [...covering].map(({ id }) => ({ incident_id: incident.id, pause_id: id })),
  );
  return covering.size > 0 ? hold : null;
}

/** All that an automatic run was wanted for is held. */
export function leavesNothingToTriage(hold: Hold | null): boolean {
  const hasNews = (rows: StoredAlert[]): boolean => rows.some(({ is_news }) => is_news);
  return hold !== null && (hold.free.length === 0 || (hasNews(hold.held) && !hasNews(hold.free)));
}

/** Cancels a queued run that the pauses leave nothing to do, and resolves to whether it did. */
export async function stopQueuedRun(change: Change, run: Run, hold: Hold): Promise<boolean> {
  if (isAutomatic(run.started_by) ? !leavesNothingToTriage(hold) : hold.free.length > 0) return false;
  await stop(change, run);
  skipRun(change, 'paused');
  return true;
}

/**
 * Ends each run that began with an alert which is now held, since what it finds will be stale by the pause's end. Its
 * other alerts get a new run at once, and the held ones after the pause. Resolves to the ids of those runs.
 */
export async function stopBegunRuns(change: Change): Promise<string[]> {
  const { tx, incident } = change;
  const pauses = pausesOf(change);
  const stopped: string[] = [];
  const hold = await holdAlerts(change, pauses);
  if (!hold || !isUnderWay(incident)) return stopped;
  for (const run of await unfinishedRuns(change)) {
    const began = ((await readPast(tx, run.id))?.input.alerts ?? []).map((alert) => ({ alert }));
    const [pause] = (await sortByPauses(pauses, began)).covering;
    if (!pause) continue;
    stopped.push(run.id);
    if (run.cancellation) continue;
    await stop(change, run);
    await tellApprovers(change, run, pause);
    if (isMadeUp(incident.source)) continue;
    await markNews(tx, { incident: incident.id, keys: [...hold.held, ...hold.free].map(({ key }) => key) });
    markRunRequeued(change, null);
    if (hold.free.length > 0) setRunWanted(change, true);
    else skipRun(change, 'paused');
  }
  return stopped;
}

async function stop(change: Change, run: Run): Promise<void> {
  await cancelRun(change, run, CANCELLATION);
  await withdrawOfRun(change, run.id, 'paused');
  emit(change, { kind: 'changed' });
  if (change.incident.source !== 'schedule') return;
  // A job that has begun to act must not be sent twice for one due time.
  if (!(await hasActed(change, run))) await returnDueTime(change.tx, { run: run.id });
}

/** Whoever approved a fix believes that it is sent. A run that has acted says at its end what it left out. */
async function tellApprovers(change: Change, run: Run, { origin }: KnownPause): Promise<void> {
  const approvals = await approvalsOfRun(change.tx, { run: run.id });
  if (!approvals.some(({ status }) => status === 'approved') || (await hasActed(change, run))) return;
  const detail = `${CANCELLATION.reason}, so what was approved is not sent`;
  emit(change, { kind: 'acted', by: origin.by, did: 'cancelled', detail });
}

async function hasActed({ tx }: Change, { id, incident_id }: Run): Promise<boolean> {
  return Boolean(await begunByRun(tx, { incident_id, run_id: id }));
}

/** Whether pauses with an end cover all that a timer would call people about. One with no end may be forgotten. */
export async function holdsBackTimer(change: Change, about: 'critical' | 'any'): Promise<boolean> {
  const ending = pausesOf(change).filter(({ ends_at }) => ends_at !== null);
  const hold = await holdAlerts(change, ending);
  const counts = ({ rank }: StoredAlert): boolean => about === 'any' || rank === CRITICAL;
  return hold !== null && hold.held.some(counts) && !hold.free.some(counts);
}
