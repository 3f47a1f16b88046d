import type { Labels } from '../alerts/alert.js';
import { own } from '../base/values.js';
import type { Change } from '../service/change-incident.js';
import { alertsOfIncident } from '../store/incidents.js';

/** A test for `while_firing`: does some alert of the incident that fires now have these labels? */
export async function firingTest({ tx, incident }: Change): Promise<(wanted: Labels) => boolean> {
  const firing = (await alertsOfIncident(tx, { incident: incident.id })).filter(({ status }) => status === 'firing');
  return (wanted) => {
    const pairs = Object.entries(wanted);
    return firing.some(({ alert }) => pairs.every(([name, value]) => (own(alert.labels, name) ?? '') === value));
  };
}
