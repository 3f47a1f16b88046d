// The alerts that an approval is about.
import { hasLabels } from '../../../alerts/alert.js';
import { plural } from '../../../base/text.js';
import { alertStatusWords } from '../../../notify/text/incidents.js';
import { sliceOfAlerts } from '../../../store/queries/incidents.js';
import type { Db } from '../../../store/store.js';
import type { Approval, Incident, StoredAlert } from '../../../store/tables.js';
import type { Content } from '../html.js';
import { tag, toneOf } from './text.js';

export type ListedAlert = Pick<StoredAlert, 'key' | 'status' | 'alert'>;

const MOST_READ = 1000;

/** Gives the alerts that an approval is bound to, or else all of its incident's; those that fire first. */
export function approvalAlerts(db: Db): (approval: Approval) => Promise<ListedAlert[]> {
  const byIncident = new Map<string, ListedAlert[]>();
  return async ({ incident_id: incident, request }) => {
    const all = byIncident.get(incident) ?? (await sliceOfAlerts(db, { incident, limit: MOST_READ, offset: 0 }));
    byIncident.set(incident, all);
    return all.filter(({ alert }) => hasLabels(alert, request.while_firing ?? {}));
  };
}

/** Such as "2 alerts firing". */
export function firingTags(alerts: ListedAlert[], incident: Pick<Incident, 'status'> = { status: 'open' }): Content {
  return Object.entries(alertStatusWords(incident)).map(([status, words]) => {
    const count = alerts.filter((each) => each.status === status).length;
    return (
      count > 0 && tag(`${count === MOST_READ ? 'at least ' : ''}${plural(count, 'alert')} ${words}`, toneOf(status))
    );
  });
}
