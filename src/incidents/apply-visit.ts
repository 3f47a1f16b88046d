import { isDeepStrictEqual } from 'node:util';
import type { Alert } from '../alerts/alert.js';
import { bySeverity, severityRank } from '../alerts/severity.js';
import { withdrawNeedless } from '../approvals/settle.js';
import { promoteRun } from '../runs/steer.js';
import { type Change, saveIncident, tell } from '../service/change-incident.js';
import { alertsOfIncident, firingKeys, markUnreported, saveAlerts } from '../store/incidents.js';
import { runIfDue } from './automatic-run.js';
import { close } from './lifecycle.js';
import { headlineOf } from './new-incident.js';
import type { Visit } from './sort-alerts.js';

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
}

type Outcome = Pick<Receipt, 'decision' | 'run_id'>;

/** Stores what a body means for one incident, with its messages. Null if it meant nothing. */
export async function applyVisit(visit: Visit, report: GroupReport): Promise<Receipt | null> {
  const { change, before } = visit;
  const { incident } = change;
  const outcome = incident.status === 'open' ? await advance(visit, report) : null;
  await saveIncident(change, before);
  return outcome && { id: incident.id, pipeline: incident.pipeline, ...outcome };
}

async function advance(visit: Visit, report: GroupReport): Promise<Outcome | null> {
  const { change } = visit;
  await saveAlerts(change.tx, visit.alerts);
  if (visit.seen) change.incident.last_seen_at = change.now;
  const { firing, vanished } = visit.before ? await noteAbsences(change, report) : { firing: true, vanished: false };
  if (!firing && !report.truncated) {
    await close(change, 'resolved');
    return { decision: 'resolved', run_id: null };
  }
  const shifted = visit.shifted || vanished;
  if (shifted) {
    await withdrawNeedless(change);
    await keepHeadlineFiring(change);
  }
  if (visit.news.length > 0) return takeNews(visit);
  if (visit.seen && firing && needsReminder(change)) await tell(change, { kind: 'still_firing' });
  else if (shifted) await tell(change, { kind: 'changed' });
  if (visit.seen || vanished) return { decision: 'repeat', run_id: null };
  return visit.stale ? { decision: 'ignored', run_id: null } : null;
}

/** A silenced alert just disappears. Only the group that last listed it can say that it is gone. */
async function noteAbsences(
  { tx, incident }: Change,
  { group, listed }: GroupReport,
): Promise<{ firing: boolean; vanished: boolean }> {
  const firing = await firingKeys(tx, { incident: incident.id });
  const keys = firing
    .filter(({ key, listed_by }) => listed && !listed.has(key) && (listed_by ?? incident.group_key) === group)
    .map(({ key }) => key);
  if (keys.length > 0) await markUnreported(tx, { incident: incident.id, keys });
  return { firing: firing.length > keys.length, vanished: keys.length > 0 };
}

/** A card headed by an alert that has stopped would send its reader to the wrong service. */
async function keepHeadlineFiring(change: Change): Promise<void> {
  const { tx, incident } = change;
  const stored = await alertsOfIncident(tx, { incident: incident.id });
  const firing = stored.filter(({ status }) => status === 'firing').map(({ alert }) => alert);
  if (firing.some(({ labels }) => isDeepStrictEqual(labels, incident.headline.labels))) return;
  const [lead] = firing.sort(bySeverity);
  if (lead) await headWith(change, lead);
}

async function headWith(change: Change, lead: Alert): Promise<void> {
  const { rank } = change.incident;
  Object.assign(change.incident, headlineOf(lead));
  if (change.incident.rank < rank) await promoteRun(change);
}

function needsReminder({ service, incident, now }: Change): boolean {
  const silence = service.config.incidents.remind_after_seconds * 1000;
  return incident.acknowledged_by === null && now - incident.told_at >= silence;
}

async function takeNews({ change, before, news }: Visit): Promise<Outcome> {
  const { incident } = change;
  const decision = !before ? 'opened' : before.status === 'open' ? 'joined' : 'reopened';
  const alerts = news.map(({ alert }) => alert).sort(bySeverity);
  const [lead] = alerts;
  if (lead && (decision !== 'joined' || severityRank(lead.labels.severity) < incident.rank))
    await headWith(change, lead);
  if (incident.pipeline !== null) incident.has_news = 1;
  else incident.no_run = news.every(({ listed }) => listed.unreadable) ? 'unreadable' : 'unmatched';
  return { decision, run_id: await runIfDue(change, { kind: decision, alerts }) };
}
