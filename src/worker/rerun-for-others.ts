import { hasLabels, type Labels } from '../alerts/alert.js';
import type { Ended } from '../engine/host.js';
import type { Change } from '../incidents/change-incident.js';
import { firingAlerts } from '../store/queries/incidents.js';
import { setPeopleCalled, setRunWanted } from '../incidents/operations.js';

/** The run was about one alert, which has ended. Those that still fire have had no run of their own. */
export async function rerunForOtherAlerts(change: Change, { report }: Ended): Promise<void> {
  const { tx, incident } = change;
  if (incident.status !== 'open' || report.endings[0]?.deniedBy?.kind !== 'no_longer_firing') return;
  const lead = report.variables().labels as Labels;
  const firing = await firingAlerts(tx, incident.id);
  if (firing.length === 0 || firing.some(({ alert }) => hasLabels(alert, lead))) return;
  setRunWanted(change, true);
  // Whoever was asked was asked about the alert that has ended.
  setPeopleCalled(change, false);
}
