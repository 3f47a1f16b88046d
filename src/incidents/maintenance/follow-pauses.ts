// What happens when a pause starts and ends. Every replica does it, and doing it twice changes nothing.
import { isMadeUp } from '../../alerts/alert.js';
import { CRITICAL, severityRank } from '../../alerts/severity.js';
import { firingAlerts } from '../../store/queries/incidents.js';
import { begunRuns, dropHold, dropPauses, holdsOfPauses } from '../../store/queries/pauses.js';
import type { StoredAlert } from '../../store/tables.js';
import { type Change, changeIncident, emit } from '../change-incident.js';
import * as operations from '../operations.js';
import { isRunDueForRise, startAutomaticRun } from '../runs/automatic-run.js';
import { unfinishedRuns } from '../runs/control.js';
import type { Service } from '../service.js';
import { holdAlerts, pausesOf, stopBegunRuns } from './hold.js';
import { isOver, type KnownPause, sortByPauses } from './pauses.js';

/** A replica that has not seen the end yet may still store a hold, which needs its pause to be released. */
const KEPT_AFTER_END_MS = 3_600_000;

/** Gives the periodic task, which takes `limit` incidents at a time and resolves to whether more may wait. */
export function pauseFollower(service: Service, limit: number): () => Promise<boolean> {
  const { store, clock, pauses } = service;
  let started = new Set<string>();
  return async () => {
    await pauses.refresh(store);
    const inForce = pauses.inForce(clock.now());
    const starting = inForce.filter(({ id }) => !started.has(id));
    if (starting.length > 0) await stopRuns(service, starting, limit);
    started = new Set(inForce.map(({ id }) => id));
    return releaseEnded(service, limit);
  };
}

async function stopRuns(service: Service, starting: KnownPause[], limit: number): Promise<void> {
  const runs = await begunRuns(service.store, {});
  const affected = runs.filter((run) => starting.some(({ pipeline }) => (pipeline ?? run.pipeline) === run.pipeline));
  for (let done = 0; done < affected.length; done += limit) {
    const batch = affected.slice(done, done + limit);
    await Promise.all(batch.map(({ incident_id }) => changeIncident(service, incident_id, stopBegunRuns)));
  }
}

async function releaseEnded(service: Service, limit: number): Promise<boolean> {
  const { store, clock, pauses } = service;
  const now = clock.now();
  const ended = pauses.all.filter((pause) => isOver(pause, now));
  if (ended.length === 0) return false;
  const holds = await holdsOfPauses(store, { pauses: ended.map(({ id }) => id), limit });
  await Promise.all(
    ended.flatMap((pause) =>
      holds
        .filter(({ pause_id }) => pause_id === pause.id)
        .map(({ incident_id }) => changeIncident(service, incident_id, (change) => release(change, pause))),
    ),
  );
  if (holds.length === limit) return true;
  const old = ended.filter(({ lifted_at, ends_at }) => (lifted_at ?? ends_at ?? now) < now - KEPT_AFTER_END_MS);
  if (old.length > 0) await store.write((tx) => dropPauses(tx, { ids: old.map(({ id }) => id) }));
  return false;
}

/** The incident's timer starts the run that is wanted here, unless another pause still holds its alerts. */
async function release(change: Change, pause: KnownPause): Promise<void> {
  const { tx, incident } = change;
  if ((await dropHold(tx, { incident_id: incident.id, pause_id: pause.id })) === 0) return;
  if (incident.status !== 'open') return;
  emit(change, { kind: 'changed' });
  const firing = await firingAlerts(tx, incident.id);
  const wantsRun = incident.pipeline !== null && !isMadeUp(incident.source) && firing.some(({ is_news }) => is_news);
  if (incident.pipeline === null) await releaseUnmatched(change);
  else operations.forgetPause(change);
  const { held, free: others } = await sortByPauses([pause], firing);
  const freed = (await sortByPauses(pausesOf(change), held)).free.filter(({ is_news }) => is_news);
  // A page or an acknowledgement from before was not about alerts that outlast the pause, and that page rings no more.
  const mayHavePaged = incident.run_id !== null || incident.people_called || incident.acknowledged_by !== null;
  if (wantsRun && mayHavePaged && freed.some(({ rank }) => rank <= incident.rank)) operations.resetAttention(change);
  if (wantsRun) {
    operations.markRunRequeued(change, null);
    operations.setRunWanted(change, true);
    if ((await outranksRuns(change, freed)) && (await isRunDueForRise(change))) await startAutomaticRun(change, false);
  }
  if (pause.ends_at === null) return;
  // The timers that it held back start again, so that the run has its time before people are called.
  if (others.length === 0) operations.restartEscalationTimer(change);
  if (others.some(({ rank }) => rank === CRITICAL)) return;
  operations.restartCriticalTimer(change);
  // Whoever was called meanwhile was called about a lesser alert.
  if (wantsRun && incident.rank === CRITICAL) operations.setPeopleCalled(change, false);
}

/** To the runs under way, which never saw these alerts, that is a rise in severity. */
async function outranksRuns(change: Change, freed: StoredAlert[]): Promise<boolean> {
  const ranks = (await unfinishedRuns(change)).map(({ headline }) => severityRank(headline?.severity ?? undefined));
  return ranks.length > 0 && freed.some(({ rank }) => rank < Math.min(...ranks));
}

async function releaseUnmatched(change: Change): Promise<void> {
  const { no_run, people_called, acknowledged_by } = change.incident;
  if (no_run !== 'paused' || (await holdAlerts(change))?.free.length === 0) return;
  if (people_called || acknowledged_by !== null) operations.resetAttention(change);
  operations.skipRun(change, 'unmatched');
  emit(change, { kind: 'unmatched' });
}
