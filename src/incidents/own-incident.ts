// An incident with one alert that was made up for it: that of a run which a person or a schedule starts.
import type { Alert } from '../alerts/alert.js';
import { newId } from '../base/ids.js';
import type { Pipeline } from '../pipeline/types.js';
import { saveAlerts } from '../store/queries/incidents.js';
import type { Tx } from '../store/store.js';
import type { Incident } from '../store/tables.js';
import type { Change } from './change-incident.js';
import { newIncident, type Origin } from './new-incident.js';
import type { Service } from './service.js';

/** The caller saves the incident. */
export async function ownIncident(
  service: Service,
  tx: Tx,
  origin: Omit<Origin, 'group'>,
  pipeline: Pipeline,
  alert: Alert,
  earlier?: Incident,
): Promise<Change> {
  const now = service.clock.now();
  const incident = newIncident(service.config, { ...origin, group: newId() }, pipeline, alert, now, earlier);
  const change: Change = { service, tx, incident, now, events: [] };
  await saveOwnAlert(change, alert);
  return change;
}

/** Its key is the incident's id. */
export function saveOwnAlert({ tx, incident }: Change, alert: Alert): Promise<void> {
  const place = { incident_id: incident.id, key: incident.id, is_latest: 1, listed_by: null } as const;
  const state = { status: 'firing', doubted_at: null, held_at: null, is_foreign: 0, latest_start: null } as const;
  return saveAlerts(tx, [{ ...place, ...state, is_news: 1, rank: incident.rank, alert }]);
}
