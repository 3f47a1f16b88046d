// A scheduled run begins in an incident that is `checking`: no list shows it, and it sends nothing. It opens once a
// person must hear of it, and otherwise ends as `checked`.
import { firingAlerts, markResolved } from '../../store/queries/incidents.js';
import type { Change } from '../change-incident.js';
import type { IncidentEvent } from '../events.js';
import { markChecked, openCheck } from '../operations.js';

const OPENS: IncidentEvent['kind'][] = ['run_ended', 'approval_requested', 'unattended', 'schedule_paused'];

/** Opens or ends such an incident where this change calls for it, and resolves to the events that are to be told. */
export async function settleHiddenCheck(change: Change): Promise<IncidentEvent[]> {
  const { tx, incident, events } = change;
  if (incident.status !== 'checking') return [];
  const opens = events.some(({ kind }) => OPENS.includes(kind));
  if (!opens && incident.run_unfinished) return [];
  const rows = await firingAlerts(tx, incident.id);
  if (opens) {
    openCheck(change);
    return [{ kind: 'opened', alerts: rows.map(({ alert }) => alert) }, ...events];
  }
  await markResolved(tx, { incident: incident.id, keys: rows.map(({ key }) => key) });
  markChecked(change);
  return [];
}
