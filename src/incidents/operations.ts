// Every way in which an incident's fields change. Elsewhere an incident is read-only.
import type { Alert } from '../alerts/alert.js';
import { CRITICAL } from '../alerts/severity.js';
import { DAY_MS } from '../base/clock.js';
import type { Incident } from '../store/tables.js';
import { UNTRIAGED_MS } from './attention.js';
import type { Change } from './change-incident.js';
import { historyKey } from './history/history-key.js';
import { escalateAt, headlineOf } from './new-incident.js';

function set({ incident }: Change, fields: Partial<Incident>): void {
  Object.assign(incident, fields);
}

export function markSeen(change: Change): void {
  set(change, { last_seen_at: change.now });
}

export function markUnindexed(change: Change): void {
  set(change, { unindexed: change.incident.unindexed + 1 });
}

export function setUnreported(change: Change, isUnreported: boolean): void {
  set(change, { unreported: isUnreported ? 1 : 0 });
}

export function setHeadline(change: Change, lead: Alert): void {
  set(change, { ...headlineOf(lead), history_key: historyKey(change.incident.sender, lead.labels) });
}

export function scheduleAlertCheck(change: Change, at: number | null): void {
  set(change, { check_at: at });
}

/** From now on `run_fell_short` marks only a run that escalates or fails after the close. */
export function markClosed(change: Change, status: 'resolved' | 'expired' | 'closed'): void {
  set(change, { status, closed_at: change.now, run_fell_short: 0, joined_at: null });
  stopEscalationTimer(change);
  scheduleAlertCheck(change, null);
  setRunWanted(change, false);
  setUnreported(change, false);
}

/** Whoever acknowledged it has seen it resolve, and may have gone back to bed. */
export function reopen(change: Change): void {
  set(change, { status: 'open', closed_at: null });
  resetAttention(change);
}

/** With no history key of its own, later runs do not remember it. */
export function hideCheck(change: Change): void {
  set(change, { status: 'checking', history_key: '' });
}

export function openCheck(change: Change): void {
  const { sender, headline } = change.incident;
  set(change, { status: 'open', history_key: historyKey(sender, headline.labels) });
}

export function markChecked(change: Change): void {
  set(change, { status: 'checked', closed_at: change.now });
  stopEscalationTimer(change);
}

/** A newer incident of the same group and pipeline opens. */
export function supersede(change: Change): void {
  set(change, { is_latest: 0 });
}

export function markInOutage(change: Change, outage: string): void {
  set(change, { audience: { ...change.incident.audience, outage } });
}

export function markAcknowledged(change: Change, by: string): void {
  set(change, { acknowledged_by: by, acknowledged_at: change.now });
  stopEscalationTimer(change);
}

/** After a reopening, a rise in severity, or a call that the acknowledgement did not cover, people must be called again. */
export function resetAttention(change: Change): void {
  // Whoever acknowledged it has answered the escalations so far.
  if (change.incident.acknowledged_by !== null) set(change, { run_fell_short: 0, escalated_unattended: 0 });
  const { pipeline, escalate_at, page_round } = change.incident;
  // Always a new page: it may have been acknowledged in the pager, which tocsin cannot see.
  set(change, {
    acknowledged_by: null,
    acknowledged_at: null,
    joined_at: null,
    attention_reset_at: change.now,
    page_round: page_round + 1,
  });
  setPeopleCalled(change, false);
  forgetSilence(change);
  if (escalate_at !== null) return;
  set(change, { escalate_at: escalateAt(change.service.pipelines.named(pipeline ?? '') ?? null, change.now) });
}

/** An alert as severe as the incident has joined, which whoever acknowledged it has not seen. */
export function markJoinedUnseen(change: Change): void {
  set(change, { joined_at: change.incident.joined_at ?? change.now });
}

/** A run needs a person. If it is about alerts that came after the acknowledgement, that ends. */
export function callBeyondAcknowledgement(change: Change): void {
  const { joined_at, run_started_at } = change.incident;
  if (joined_at !== null && (run_started_at ?? 0) >= joined_at) resetAttention(change);
}

/** A critical alert still fires, and its fix will not be sent. */
export function markFixRejected(change: Change): void {
  const { status, rank } = change.incident;
  if (status === 'open' && rank === CRITICAL) set(change, { run_fell_short: 1 });
}

export function setPeopleCalled(change: Change, areCalled: boolean): void {
  set(change, { people_called: areCalled ? 1 : 0 });
}

export function stopEscalationTimer(change: Change): void {
  set(change, { escalate_at: null });
}

/** Where its pipeline has an `escalate_after_seconds`, that says when people are called. */
export function startUntriagedTimer(change: Change): void {
  const { status, acknowledged_by, escalate_at } = change.incident;
  if (status !== 'open' || acknowledged_by !== null || hasOwnTimer(change)) return;
  set(change, { escalate_at: escalate_at ?? change.now + UNTRIAGED_MS });
}

export function hasOwnTimer({ service, incident }: Change): boolean {
  return service.pipelines.named(incident.pipeline ?? '')?.escalate_after_seconds !== null;
}

export function restartEscalationTimer(change: Change): void {
  const { pipeline, escalate_at } = change.incident;
  if (escalate_at === null) return;
  const own = escalateAt(change.service.pipelines.named(pipeline ?? '') ?? null, change.now);
  set(change, { escalate_at: own ?? change.now + UNTRIAGED_MS });
}

export function markEscalated(change: Change): void {
  set(change, { escalated_unattended: 1 });
}

export function restartCriticalTimer(change: Change): void {
  set(change, { critical_since: change.now });
}

export function setSilenceRequest(change: Change, askedAt: number | null): void {
  set(change, { silence_asked_at: askedAt });
}

export function markSilenced(change: Change, until: number): void {
  set(change, { silenced_until: Math.max(change.incident.silenced_until ?? 0, until) });
  scheduleAlertCheck(change, change.incident.check_at ?? change.now);
}

export function forgetSilence(change: Change): void {
  set(change, { silenced_until: null, silence_asked_at: null });
}

/** A run is wanted while the incident has an alert that no run has covered. */
export function setRunWanted(change: Change, isWanted: boolean): void {
  set(change, { has_news: isWanted ? 1 : 0 });
}

export function skipRun(change: Change, reason: NonNullable<Incident['no_run']>): void {
  if (change.incident.joined_at !== null && reason !== 'paused') resetAttention(change);
  set(change, { no_run: reason });
  setRunWanted(change, false);
}

export function forgetPause(change: Change): void {
  if (change.incident.no_run === 'paused') set(change, { no_run: null });
}

/** Counts an automatic run against `max_runs_per_day`, and returns the day's count. */
export function countRunToday(change: Change): number {
  const { incident, now } = change;
  const isNewDay = now - incident.day_started_at >= DAY_MS;
  set(change, isNewDay ? { day_started_at: now, runs_today: 1 } : { runs_today: incident.runs_today + 1 });
  return incident.runs_today;
}

/** Only a person's re-run answers an earlier escalation. A follow-up is about other alerts. */
export function markRunQueued(change: Change, id: string, isByPerson: boolean): void {
  set(change, { run_id: id, run_unfinished: change.incident.run_unfinished + 1, no_run: null });
  if (isByPerson) set(change, { run_fell_short: 0, joined_at: null });
  setRunWanted(change, false);
}

/** The run covers every alert so far, and the incident's messages follow its mode. */
export function markRunStarted(change: Change, mode: Incident['audience']['mode']): void {
  set(change, { run_started_at: change.now });
  setMode(change, mode);
  setRunWanted(change, false);
}

/** A repeat starts no run, so without this an alert that keeps firing would stay in shadow mode for good. */
export function leaveEndedShadowMode(change: Change): void {
  const { service, incident } = change;
  if (incident.audience.mode !== 'shadow' || incident.run_unfinished) return;
  setMode(change, presentMode(service, incident.pipeline));
}

export function presentMode(
  { pipelines, config }: Change['service'],
  pipeline: string | null,
): Incident['audience']['mode'] {
  return pipelines.named(pipeline ?? '')?.mode ?? config.mode;
}

function setMode(change: Change, mode: Incident['audience']['mode']): void {
  const { audience } = change.incident;
  if (audience.mode === mode) return;
  set(change, { audience: { ...audience, mode } });
  // Whomever a template named in shadow mode heard nothing.
  if (mode === 'live') setPeopleCalled(change, false);
}

export function markRunRequeued(change: Change, previousRunStartedAt: number | null): void {
  set(change, { run_started_at: previousRunStartedAt });
}

export function markRunEnded(change: Change, fellShort: boolean): void {
  set(change, { run_unfinished: Math.max(0, change.incident.run_unfinished - 1) });
  if (!fellShort) return;
  if (change.incident.status === 'open') callBeyondAcknowledgement(change);
  // Whoever acknowledged it has seen it close, and may have gone back to bed.
  else set(change, { acknowledged_by: null, acknowledged_at: null, attention_reset_at: change.now });
  set(change, { run_fell_short: 1 });
}
