// Whether anybody has been called to an incident, and under which key a pager knows it.
import { CRITICAL } from '../alerts/severity.js';
import type { Incident } from '../store/tables.js';

/** How long an incident that the daily budget left without an agent may fire before somebody is called. */
export const UNTRIAGED_MS = 900_000;

/** The first is the incident's id, so a receiver that is keyed on that id can change over while pages are open. */
export function pageKey({ id, page_round }: Pick<Incident, 'id' | 'page_round'>): string {
  return page_round === 1 ? id : `${id}-${page_round}`;
}

/** `escalate_critical_after_seconds` runs for as long as this holds. */
export function isCriticalAndUnattended(incident: Incident): boolean {
  const { status, rank, people_called, acknowledged_by, source, audience, unreported } = incident;
  const isLive = audience.mode === 'live' && source !== 'manual';
  return status === 'open' && !unreported && rank === CRITICAL && isLive && !people_called && acknowledged_by === null;
}
