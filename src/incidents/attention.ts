// Whether anybody has been called to an incident, and under which key a pager knows it.
import { CRITICAL } from '../alerts/severity.js';
import { HIDDEN_STATUSES, type Incident } from '../store/tables.js';
import type { Pipelines } from './service.js';

/** How long an incident that the daily budget left without an agent may fire before somebody is called. */
export const UNTRIAGED_MS = 900_000;

/** The first is the incident's id, so a receiver that is keyed on that id can change over while pages are open. */
export function pageKey({ id, page_round }: Pick<Incident, 'id' | 'page_round'>): string {
  return page_round === 1 ? id : `${id}-${page_round}`;
}

/** It is a scheduled run's, and nobody has had to hear of it. */
export function isHidden({ status }: Incident): boolean {
  return HIDDEN_STATUSES.some((hidden) => hidden === status);
}

/** tocsin has left it to people, and nobody has taken it. Cards, the console and the API all go by this. */
export function needsAttention(incident: Incident): boolean {
  const { status, acknowledged_by, no_run, escalated_unattended, run_fell_short } = incident;
  if (acknowledged_by !== null || isHidden(incident)) return false;
  const gotNoRun = no_run !== null && no_run !== 'paused';
  return run_fell_short === 1 || (status === 'open' && (gotNoRun || escalated_unattended === 1));
}

/** After its close, only a run that went wrong is left to take. */
export function canBeAcknowledged(incident: Incident): boolean {
  return incident.status === 'open' ? incident.acknowledged_by === null : needsAttention(incident);
}

/** Whether cards and pages offer Re-run. */
export function canBeRerun({ status, pipeline, no_run, run_unfinished }: Incident, pipelines: Pipelines): boolean {
  const isIdle = status === 'open' && no_run !== 'paused' && !run_unfinished;
  return isIdle && pipeline !== null && pipelines.named(pipeline) !== undefined;
}

/** Its timers run, and its runs may act. */
export function isUnderWay({ status }: Pick<Incident, 'status'>): boolean {
  return status === 'open' || status === 'checking';
}

/** `escalate_critical_after_seconds` runs for as long as this holds. */
export function isCriticalAndUnattended(incident: Incident): boolean {
  const { status, rank, people_called, acknowledged_by, source, audience, unreported } = incident;
  const isLive = audience.mode === 'live' && source !== 'manual';
  return status === 'open' && !unreported && rank === CRITICAL && isLive && !people_called && acknowledged_by === null;
}

/** It has been silenced since its sender last reported it, so it may end with no word from the sender. */
export function isKnownSilenced({ silenced_until, last_seen_at }: Incident): boolean {
  return (silenced_until ?? 0) > last_seen_at;
}
