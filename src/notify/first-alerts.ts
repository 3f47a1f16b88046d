import { leadFirst } from '../incidents/lead-alert.js';
import { sliceOfAlerts } from '../store/queries/incidents.js';
import type { Db } from '../store/store.js';
import type { Incident, StoredAlert } from '../store/tables.js';

const MOST_READ = 50;

/** The alerts that a card or the top of a page speaks of, lead first. */
export async function firstAlerts(db: Db, incident: Incident): Promise<Pick<StoredAlert, 'status' | 'alert'>[]> {
  return leadFirst(incident, await sliceOfAlerts(db, { incident: incident.id, limit: MOST_READ, offset: 0 }));
}
