// `correlate`: which outage a new incident joins, and what follows for the outage when one of its incidents changes.
import type { Alert, Labels } from '../../alerts/alert.js';
import { mostSevereFirst, severityRank } from '../../alerts/severity.js';
import { keyOf } from '../../base/hash.js';
import { own } from '../../base/values.js';
import { type Member, MEMBER_STATES, type Outage } from '../../store/outage-tables.js';
import {
  findMember,
  insertOutages,
  lockLatestOutage,
  lockOutage,
  lowerPages,
  mostSevereMember,
  saveMember,
  updateOutage,
} from '../../store/queries/outages.js';
import type { Tx } from '../../store/store.js';
import type { Incident } from '../../store/tables.js';
import { canBeAcknowledged, pageKey } from '../attention.js';
import type { Change } from '../change-incident.js';
import type { Arrival } from '../intake/alert-row.js';
import { markInOutage } from '../operations.js';
import { callRank, lowerAnsweredCalls } from './answered.js';

/** `#Ops` and `ops` are one room. */
export function roomOf({ audience }: Incident): string {
  return audience.channel.replace(/^#/, '').toLowerCase();
}

/** The same for incidents that call the same people in the same room. */
export function teamOf(incident: Incident): string {
  return keyOf([roomOf(incident), incident.audience.mention.toSorted()]);
}

/** For an incident that is opening with these alerts. */
export async function joinOutage(change: Change, arrivals: readonly Arrival[]): Promise<void> {
  const { service, tx, incident, now } = change;
  const { correlate } = service.config;
  if (!correlate || incident.audience.mode === 'shadow') return;
  // As in Prometheus, an empty label is a missing one.
  const chosen = ({ labels }: Alert): Labels =>
    Object.fromEntries(
      correlate.by.toSorted().flatMap((name) => (own(labels, name) ? [[name, labels[name] ?? '']] : [])),
    );
  const lead = mostSevereFirst(arrivals).find(({ listed }) => Object.keys(chosen(listed.alert)).length > 0);
  if (!lead) return;

  // By the labels as they came, since redacted ones all look alike.
  const key = keyOf(chosen(lead.listed.alert));
  const latest = await lockLatestOutage(tx, { key });
  let outage = latest && now <= latest.joins_until ? afterOpening(latest, { size: latest.size + 1 }) : null;
  if (outage) await updateOutage(tx, outage.id, outage);
  else {
    if (latest) await updateOutage(tx, latest.id, { key: null });
    outage = newOutage(incident.id, key, chosen(lead.alert), now + correlate.within_seconds * 1000);
    // Of two replicas that get here at once, the unique index sends one back to join the other's.
    await insertOutages(tx, [outage]);
  }
  markInOutage(change, outage.id);
  await saveMember(tx, {
    incident_id: incident.id,
    outage_id: outage.id,
    began_at: arrivals.reduce((first, { listed }) => Math.min(first, listed.startsAt ?? now), now),
    state: stateOf(incident),
    rank: arrivals.reduce((most, { alert }) => Math.min(most, severityRank(alert.labels.severity)), incident.rank),
    team: teamOf(incident),
    revision: outage.revision,
    card: null,
  });
}

/** Keeps the outage true to an incident that has just been changed. */
export async function followInOutage({ tx, incident, now }: Change, before: Incident): Promise<void> {
  const { id, audience, rank } = incident;
  const [state, earlier] = [stateOf(incident), stateOf(before)];
  const [isOpen, wasOpen] = [incident.status === 'open', before.status === 'open'];
  const isNewRound = isOpen && incident.page_round !== before.page_round;
  const wasAnswered = isOpen && rank === before.rank && callRank(incident) > callRank(before);
  const isSame = state === earlier && isOpen === wasOpen && rank === before.rank;
  if (!audience.outage || (isSame && !isNewRound && !wasAnswered)) return;
  const known = await lockOutage(tx, { id: audience.outage });
  const member = await findMember(tx, { incident: id });
  if (!known || !member) return;

  const needsClick = isNewRound || (state !== earlier && state === MEMBER_STATES.unacknowledged);
  let outage = known;
  if (isOpen && !wasOpen) outage = afterOpening(known);
  else if (needsClick) outage = { ...known, revision: known.revision + 1 };
  if (wasOpen && !isOpen)
    outage = { ...outage, open_count: known.open_count - 1, closed_at: known.open_count === 1 ? now : null };
  if (isNewRound && callsAnew(known, member, wasOpen && rank < before.rank))
    outage = { ...outage, ...nextRound(known) };
  if (outage !== known) await updateOutage(tx, outage.id, outage);
  await saveMember(tx, { ...member, state, rank, revision: needsClick ? outage.revision : member.revision });
  if (wasAnswered) await lowerAnsweredCalls(tx, outage, incident, member);
  if (state > MEMBER_STATES.acknowledged && earlier <= MEMBER_STATES.acknowledged) await lowerCalls(tx, outage, rank);
}

/** Once its most severe incidents are over, people take an outage for what is left, and another as severe must call again. */
async function lowerCalls(tx: Tx, outage: Outage, closedRank: number): Promise<void> {
  if (outage.open_count === 0) return;
  let rank = Infinity;
  for (const state of [MEMBER_STATES.unacknowledged, MEMBER_STATES.acknowledged]) {
    rank = Math.min(rank, (await mostSevereMember(tx, { outage: outage.id, state }))?.rank ?? rank);
    if (rank <= closedRank) return;
  }
  await updateOutage(tx, outage.id, {
    calls: outage.calls.map((call) => ({ ...call, rank: Math.max(call.rank, rank) })),
  });
  await lowerPages(tx, { outage: outage.id, page_key: pageKey(outage), rank });
}

/** Whether an incident that fires again, or has risen, has everyone called again. */
function callsAnew(outage: Outage, member: Member, rose: boolean): boolean {
  if (outage.size === 1) return true;
  // A rise is judged by its rank when it calls. And when a whole outage comes back, only its first incident is news.
  return !rose && member.revision >= outage.reopened_revision;
}

function afterOpening(outage: Outage, more: Partial<Outage> = {}): Outage {
  const revision = outage.revision + 1;
  // Its page has been resolved, and whoever was called has seen it end.
  const anew = outage.open_count === 0 && { ...nextRound(outage), reopened_revision: revision, closed_at: null };
  return { ...outage, ...anew, ...more, revision, open_count: outage.open_count + 1 };
}

function nextRound({ page_round }: Outage): Pick<Outage, 'page_round' | 'calls'> {
  return { page_round: page_round + 1, calls: [] };
}

function newOutage(id: string, key: string, labels: Labels, joins_until: number): Outage {
  const counts = { size: 1, open_count: 1, revision: 1, reopened_revision: 0, page_round: 1 };
  return { id, key, labels, joins_until, closed_at: null, ...counts, cards: [], calls: [] };
}

function stateOf(incident: Incident): Member['state'] {
  if (canBeAcknowledged(incident)) return MEMBER_STATES.unacknowledged;
  if (incident.status === 'open') return MEMBER_STATES.acknowledged;
  return incident.run_fell_short ? MEMBER_STATES.closed_badly : MEMBER_STATES.closed;
}
