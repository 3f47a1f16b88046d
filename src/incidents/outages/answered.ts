// People who have answered a call are done with it, so it cannot stand for a critical incident that they have not seen.
import { CRITICAL } from '../../alerts/severity.js';
import type { Member, Outage } from '../../store/outage-tables.js';
import { lowerPagesOfTeam, updateOutage } from '../../store/queries/outages.js';
import type { Tx } from '../../store/store.js';
import type { Incident } from '../../store/tables.js';
import { isKnownSilenced, pageKey } from '../attention.js';

/** An alert that is no longer reported has most likely been silenced. */
export function isAnswered(incident: Incident): boolean {
  return incident.acknowledged_by !== null || incident.unreported === 1 || isKnownSilenced(incident);
}

/** The rank at which its calls and pages count. An answered one still stands for all that is less than critical. */
export function callRank(incident: Incident): number {
  return incident.rank === CRITICAL && isAnswered(incident) ? CRITICAL + 1 : incident.rank;
}

/** For an incident that has just been answered. */
export async function lowerAnsweredCalls(tx: Tx, outage: Outage, incident: Incident, { team }: Member): Promise<void> {
  const rank = callRank(incident);
  await lowerPagesOfTeam(tx, { outage: outage.id, page_key: pageKey(outage), team, rank });
  if (!outage.calls.some((call) => call.incident === incident.id)) return;
  await updateOutage(tx, outage.id, {
    calls: outage.calls.map((call) => (call.incident === incident.id ? { ...call, rank } : call)),
  });
}
