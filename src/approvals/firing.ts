import { hasLabels, type Labels } from '../alerts/alert.js';
import type { Change } from '../service/change-incident.js';
import { alertsOfIncident } from '../store/incidents.js';

/** A test for `while_firing`: does some alert of the incident that fires now have these labels? */
export async function firingTest({ tx, incident }: Change): Promise<(wanted: Labels) => boolean> {
  const firing = (await alertsOfIncident(tx, { incident: incident.id })).filter(({ status }) => status === 'firing');
  return (wanted) => firing.some(({ alert }) => hasLabels(alert, wanted));
}
