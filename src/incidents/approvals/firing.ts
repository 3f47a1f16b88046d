// Whether the alerts that an approval or a side effect is bound to still fire.
import { hasLabels, type Labels } from '../../alerts/alert.js';
import { canAskAbout, type Findings, type Question } from '../alertmanager/ask.js';
import type { Change } from '../change-incident.js';
import { alertsToCheck, firingAlerts } from '../../store/queries/incidents.js';
import type { StoredAlert } from '../../store/tables.js';

type Firing = 'firing' | 'unsure' | 'ended';

/** How the best alert with these labels stands. With no `findings`, what Alertmanager could settle is `unsure`. */
export async function firingTest(change: Change, findings: Findings | null): Promise<(wanted: Labels) => Firing> {
  const rows = await unresolvedAlerts(change);
  const stateOf = (row: StoredAlert): Firing => {
    const finding = findings?.get(row.key);
    if (finding) return finding === 'firing' ? 'firing' : 'ended';
    if (!findings && canAskAbout(change) && !row.is_foreign) return 'unsure';
    if (row.status !== 'firing') return 'ended';
    return row.doubted_at === null ? 'firing' : 'unsure';
  };
  // After a truncated body, all that fires may be out of sight.
  const isOutOfSight = !change.incident.unreported && !rows.some(({ status }) => status === 'firing');
  return (wanted) => {
    if (isOutOfSight && Object.keys(wanted).length === 0) return 'firing';
    const states = rows.filter(({ alert }) => hasLabels(alert, wanted)).map(stateOf);
    return states.includes('firing') ? 'firing' : states.includes('unsure') ? 'unsure' : 'ended';
  };
}

/** The alerts with any of these labels that Alertmanager may know of. */
export async function alertsToAskAbout(change: Change, sets: Labels[]): Promise<StoredAlert[]> {
  if (!canAskAbout(change) || change.incident.status !== 'open') return [];
  const isBound = ({ alert }: StoredAlert): boolean => sets.some((wanted) => hasLabels(alert, wanted));
  return (await unresolvedAlerts(change)).filter((row) => !row.is_foreign && isBound(row));
}

export const allAlertsToAskAbout = (change: Change): Promise<StoredAlert[]> => alertsToAskAbout(change, [{}]);

export async function questionAboutAll(change: Change): Promise<Question> {
  return { ...change, alerts: await allAlertsToAskAbout(change) };
}

/** An alert that is no longer reported counts only where Alertmanager can be asked about it. */
async function unresolvedAlerts(change: Change): Promise<StoredAlert[]> {
  const { tx, incident } = change;
  const firing = await firingAlerts(tx, incident.id);
  if (!canAskAbout(change)) return firing;
  const unsettled = await alertsToCheck(tx, { incident: incident.id });
  return firing.concat(unsettled.filter(({ status }) => status === 'unreported'));
}
