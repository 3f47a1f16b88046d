import { CRITICAL, mostSevereFirst, severityRank } from '../../alerts/severity.js';
import { turnIfLong } from '../../base/slices.js';
import { canAskAbout } from '../alertmanager/ask.js';
import { type Change, saveIncident, emit } from '../change-incident.js';
import { firingKeys, markResolved, markUnreported, saveAlerts } from '../../store/queries/incidents.js';
import { isRunDue, isRunDueForRise, startAutomaticRun } from '../runs/automatic-run.js';
import { holdAlerts } from '../maintenance/hold.js';
import * as operations from '../operations.js';
import type { IncidentUpdate } from './sort-alerts.js';
import { closeIfRecovered, followStoppedAlerts, changeLeadAlert } from '../stopped-alerts.js';

export const DECISIONS = ['opened', 'joined', 'repeat', 'reopened', 'resolved', 'ignored'] as const;

/** What the sender is told of one incident. */
export interface Receipt {
  id: string | null;
  pipeline: string | null;
  decision: (typeof DECISIONS)[number];
  /** Null unless this request made a run. */
  run_id: string | null;
}

interface GroupReport {
  group: string;
  truncated: boolean;
  /** All that the group holds, by key; null when the body cannot be trusted to list all. */
  listed: ReadonlyMap<string, unknown> | null;
  /** It lists no alert, and says that the group has resolved. */
  resolvesAll: boolean;
}

type UpdateResult = Pick<Receipt, 'decision' | 'run_id'>;

/** Stores what a body means for one incident, with its messages. Null if it meant nothing. */
export async function applyUpdate(update: IncidentUpdate, report: GroupReport): Promise<Receipt | null> {
  const { change, before } = update;
  const { incident } = change;
  const outcome = incident.status === 'open' ? await advance(update, report) : null;
  await saveIncident(change, before);
  return outcome && { id: incident.id, pipeline: incident.pipeline, ...outcome };
}

async function advance(update: IncidentUpdate, report: GroupReport): Promise<UpdateResult | null> {
  const { change } = update;
  await saveAlerts(change.tx, update.alerts);
  if (update.alerts.length > 0) operations.markUnindexed(change);
  if (update.seen) operations.markSeen(change);
  const { audience } = change.incident;
  if (update.seen) operations.leaveEndedShadowMode(change);
  const { firing, vanished } = update.before ? await noteAbsences(change, report) : { firing: true, vanished: false };
  if (update.needsCheck || vanished) checkSoon(change);
  if (firing || (report.truncated && update.seen)) operations.setUnreported(change, false);
  else if (!report.truncated && (await closeIfRecovered(change))) return { decision: 'resolved', run_id: null };
  const statusChanged = update.statusChanged || vanished;
  if (statusChanged) await followStoppedAlerts(change);
  if (update.newAlerts.length > 0) return applyNewAlerts(update);
  if (update.seen && firing && needsReminder(change)) emit(change, { kind: 'still_firing' });
  else if (statusChanged || audience !== change.incident.audience) emit(change, { kind: 'changed' });
  if (update.seen || vanished) return { decision: 'repeat', run_id: null };
  return update.stale ? { decision: 'ignored', run_id: null } : null;
}

/** A silenced alert just disappears. Only the group that last listed it can say that it is gone. */
async function noteAbsences(
  { tx, incident }: Change,
  { group, listed, resolvesAll }: GroupReport,
): Promise<{ firing: boolean; vanished: boolean }> {
  const firing = await firingKeys(tx, { incident: incident.id });
  const keys = firing
    .filter(({ key, listed_by }) => listed && !listed.has(key) && (listed_by ?? incident.group_key) === group)
    .map(({ key }) => key);
  if (keys.length > 0) await (resolvesAll ? markResolved : markUnreported)(tx, { incident: incident.id, keys });
  return { firing: firing.length > keys.length, vanished: keys.length > 0 };
}

function checkSoon(change: Change): void {
  const { service, tx, incident, now } = change;
  if (!canAskAbout(change)) return;
  operations.scheduleAlertCheck(change, Math.min(incident.check_at ?? now, now));
  tx.afterCommit(service.wakeUps.alertChecks.send);
}

export function needsReminder({ service, incident, now }: Change): boolean {
  const silence = service.config.incidents.remind_after_seconds * 1000;
  return incident.acknowledged_by === null && now - incident.told_at >= silence;
}

async function applyNewAlerts({ change, before, earlierRank, newAlerts }: IncidentUpdate): Promise<UpdateResult> {
  const { incident } = change;
  const decision = !before ? 'opened' : before.status === 'open' ? 'joined' : 'reopened';
  const alerts = mostSevereFirst(newAlerts.map(({ alert }) => alert));
  const rising = newAlerts.filter(({ alert }) => severityRank(alert.labels.severity) < (earlierRank ?? 0));
  await turnIfLong(alerts);
  // With its other alerts silenced, whoever acknowledged it takes it to be over.
  const beginsAnew = decision !== 'joined' || before?.unreported === 1;
  const [lead] = alerts;
  const leads = lead && (beginsAnew || severityRank(lead.labels.severity) < incident.rank);
  // A new incident is headed by the alert that opened it.
  if (leads && lead.labels !== incident.headline.labels) await changeLeadAlert(change, lead);
  const rose = rising.length > 0;
  const isUnseen =
    incident.acknowledged_by !== null &&
    newAlerts.some(({ alert, isBack }) => !isBack && severityRank(alert.labels.severity) <= incident.rank);
  // A lesser one waits for what its run finds. A critical one must reach somebody however that ends.
  const isAnew = beginsAnew || rose || (isUnseen && (incident.rank === CRITICAL || incident.pipeline === null));
  if (decision === 'joined' && isAnew) operations.resetAttention(change);
  else if (isUnseen) operations.markJoinedUnseen(change);
  // A silence does not cover the newcomers.
  if (decision === 'joined') operations.forgetSilence(change);
  if (incident.pipeline !== null) operations.setRunWanted(change, true);
  else if (newAlerts.every(({ listed }) => listed.unreadable)) operations.skipRun(change, 'unreadable');
  else operations.skipRun(change, (await holdAlerts(change))?.free.length === 0 ? 'paused' : 'unmatched');
  emit(change, { kind: decision, alerts, rose, isAnew });
  // Its first alerts were held, so nobody has heard that nothing looks into it.
  if (!isAnew && before?.no_run === 'paused' && incident.pipeline === null && incident.no_run !== 'paused') {
    emit(change, { kind: 'unmatched' });
  }
  const isDue = rose ? await isRunDueForRise(change) : isRunDue(change);
  // A rise is exempt from the day's limit, unless its alerts come and go: those would start runs without end.
  const countsToday = rising.every(({ isBack }) => isBack);
  return { decision, run_id: isDue ? await startAutomaticRun(change, countsToday) : null };
}
