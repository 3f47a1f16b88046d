import { bySeverity, severityRank } from '../../alerts/severity.js';
import { type Change, saveIncident, emit } from '../change-incident.js';
import { firingKeys, markResolved, markUnreported, saveAlerts } from '../../store/queries/incidents.js';
import { runForRise, runIfDue } from '../runs/automatic-run.js';
import { resetAttention } from '../lifecycle.js';
import type { IncidentUpdate } from './sort-alerts.js';
import { closeIfRecovered, followStoppedAlerts, setHeadline } from '../stopped-alerts.js';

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
export async function applyUpdate(incidentUpdate: IncidentUpdate, report: GroupReport): Promise<Receipt | null> {
  const { change, before } = incidentUpdate;
  const { incident } = change;
  const outcome = incident.status === 'open' ? await advance(incidentUpdate, report) : null;
  await saveIncident(change, before);
  return outcome && { id: incident.id, pipeline: incident.pipeline, ...outcome };
}

async function advance(incidentUpdate: IncidentUpdate, report: GroupReport): Promise<UpdateResult | null> {
  const { change } = incidentUpdate;
  const { incident } = change;
  await saveAlerts(change.tx, incidentUpdate.alerts);
  if (incidentUpdate.seen) incident.last_seen_at = change.now;
  const { firing, vanished } = incidentUpdate.before
    ? await noteAbsences(change, report)
    : { firing: true, vanished: false };
  if (incidentUpdate.unchecked || vanished) checkSoon(change);
  if (firing || (report.truncated && incidentUpdate.seen)) incident.unreported = 0;
  else if (!report.truncated && (await closeIfRecovered(change))) return { decision: 'resolved', run_id: null };
  const shifted = incidentUpdate.shifted || vanished;
  if (shifted) await followStoppedAlerts(change);
  if (incidentUpdate.newAlerts.length > 0) return applyNewAlerts(incidentUpdate);
  if (incidentUpdate.seen && firing && needsReminder(change)) await emit(change, { kind: 'still_firing' });
  else if (shifted) await emit(change, { kind: 'changed' });
  if (incidentUpdate.seen || vanished) return { decision: 'repeat', run_id: null };
  return incidentUpdate.stale ? { decision: 'ignored', run_id: null } : null;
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

function checkSoon({ service, tx, incident, now }: Change): void {
  if (!service.alertmanager || incident.source !== 'alertmanager') return;
  incident.check_at = Math.min(incident.check_at ?? now, now);
  tx.afterCommit(() => service.checkAlerts());
}

function needsReminder({ service, incident, now }: Change): boolean {
  const silence = service.config.incidents.remind_after_seconds * 1000;
  return incident.acknowledged_by === null && now - incident.told_at >= silence;
}

async function applyNewAlerts({ change, before, earlierRank, newAlerts }: IncidentUpdate): Promise<UpdateResult> {
  const { incident } = change;
  const decision = !before ? 'opened' : before.status === 'open' ? 'joined' : 'reopened';
  const alerts = newAlerts.map(({ alert }) => alert).sort(bySeverity);
  const rising = newAlerts.filter(({ alert }) => severityRank(alert.labels.severity) < (earlierRank ?? 0));
  // With its other alerts silenced, whoever acknowledged it takes it to be over.
  const beginsAnew = decision !== 'joined' || before?.unreported === 1;
  const [lead] = alerts;
  if (lead && (beginsAnew || severityRank(lead.labels.severity) < incident.rank)) await setHeadline(change, lead);
  const rose = rising.length > 0;
  if (decision === 'joined' && (beginsAnew || rose)) resetAttention(change);
  if (incident.pipeline !== null) incident.has_news = 1;
  else incident.no_run = newAlerts.every(({ listed }) => listed.unreadable) ? 'unreadable' : 'unmatched';
  const told = { kind: decision, alerts, rose, isAnew: beginsAnew || rose } as const;
  if (!rose) return { decision, run_id: await runIfDue(change, told) };
  return {
    decision,
    run_id: await runForRise(
      change,
      told,
      rising.every(({ isBack }) => isBack),
    ),
  };
}
