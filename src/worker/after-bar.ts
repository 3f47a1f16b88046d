// What follows when a run has ended because a side effect was barred.
import { hasLabels, type Labels } from '../alerts/alert.js';
import { keyOf } from '../base/hash.js';
import type { Ended } from '../engine/host.js';
import type { Change } from '../service/change-incident.js';
import { alertsWithStatus } from '../store/incidents.js';
import { markRefusalTold } from '../store/side-effects.js';

/** The run was about one alert, which has ended. Those that still fire have had no run of their own. */
export async function rerunForOtherAlerts({ tx, incident }: Change, { report }: Ended): Promise<void> {
  if (incident.status !== 'open' || report.endings[0]?.bar?.kind !== 'no_longer_firing') return;
  const lead = report.variables().labels as Labels;
  const firing = await alertsWithStatus(tx, { incident: incident.id, status: 'firing' });
  if (firing.length > 0 && !firing.some(({ alert }) => hasLabels(alert, lead))) incident.has_news = 1;
}

/** The run has nothing to tell but limits that people have already been called about. Notes those that are new. */
export async function isRepeatedRefusal({ tx, now }: Change, { result, report }: Ended): Promise<boolean> {
  const urgent = report.endings.filter(({ action }) => action === 'escalate' || action === 'fail');
  let repeats = 0;
  const isNew = new Map<string, boolean>();
  for (const { bar } of urgent) {
    if (!bar?.window) continue;
    const key = keyOf([result.pipeline, bar.window.step, bar.kind]);
    const unlessAfter = now - Math.ceil(bar.window.seconds * 1000);
    if (!isNew.has(key)) isNew.set(key, (await markRefusalTold(tx, { key, now, unlessAfter })) > 0);
    if (!isNew.get(key)) repeats++;
  }
  return repeats > 0 && repeats === urgent.length && report.sideEffects.length === 0;
}
