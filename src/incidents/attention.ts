// Whether anybody has been called to an incident, and under which key a pager knows it.
import { CRITICAL } from '../alerts/severity.js';
import type { Incident } from '../store/tables.js';

/** For a reopening or a rise in severity: whoever was told before was told of something else. */
export function clearAcknowledgement(incident: Incident): void {
  incident.acknowledged_by = incident.acknowledged_at = null;
  incident.people_called = 0;
  // Also with no acknowledgement on record, since one that was given in the pager is not known here.
  incident.page_round++;
  forgetSilence(incident);
}

/** An alert has come that the silence does not cover. */
export function forgetSilence(incident: Incident): void {
  incident.silenced_until = incident.silence_asked_at = null;
}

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
