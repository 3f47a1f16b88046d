import type { Body } from '../../alerts/body.js';
import type { ListedAlert } from '../../alerts/listed-alert.js';
import { keyOf } from '../../base/hash.js';
import { inSlices } from '../../base/slices.js';
import { ignoredBy } from '../../pipeline/route.js';
import { namesAlertmanagerUrl } from '../alertmanager/ask.js';
import { keysUnlessCorrelated } from '../change-incident.js';
import type { Service } from '../service.js';
import type { Arrival } from './alert-row.js';
import { applyUpdate, type Receipt } from './apply-update.js';
import { sortIntoIncidents } from './sort-alerts.js';
import { joinOutage } from '../outages/membership.js';

/** A larger body would hold up the writes beside it. */
const MOST_ALERTS_IN_SHARED_WRITE = 100;
const IGNORED: Receipt = { id: null, pipeline: null, decision: 'ignored', run_id: null };

/** Stores what a sender says of a group, and resolves once that is on disk. */
export async function ingestBody(service: Service, sender: string, body: Body): Promise<Receipt[]> {
  const origin = { sender, source: body.source, group: keyOf([sender, body.org, body.group]) };
  const wanted: ListedAlert[] = [];
  const arrivals = new Map<string, Arrival>();
  const isHeld = namesAlertmanagerUrl(service, body.externalUrl);
  await inSlices(body.alerts, (slice) => {
    for (const listed of slice) {
      if (ignoredBy(service.config.ignore, listed.alert.labels)) continue;
      wanted.push(listed);
      const key = keyOf([sender, body.org, listed.alert.fingerprint]);
      // Listed twice, it fires if either says so.
      if (arrivals.get(key)?.listed.firing) continue;
      arrivals.set(key, { key, listed, alert: service.redactAlert(listed.alert), isHeld });
    }
  });
  if (body.alerts.length === 0 && body.truncated) return [];

  const isSmall = arrivals.size <= MOST_ALERTS_IN_SHARED_WRITE;
  const keys = isSmall ? keysUnlessCorrelated(service, [origin.group, ...arrivals.keys()]) : undefined;
  const receipts = await service.store.write(async (tx) => {
    const { updates, mayBeLate } = await sortIntoIncidents(service, tx, origin, arrivals);
    // What is missing from a body that is cut short, out of date or partly unreadable may well still fire.
    const listsAll = !body.truncated && !mayBeLate && !wanted.some((listed) => listed.unreadable);
    const report = {
      group: origin.group,
      truncated: body.truncated,
      listed: listsAll ? arrivals : null,
      resolvesAll: body.alerts.length === 0,
    };
    const applied: Receipt[] = [];
    for (const update of updates) {
      if (service.config.correlate && !update.before) await joinOutage(update.change, update.newAlerts);
      const receipt = await applyUpdate(update, report);
      if (receipt) applied.push(receipt);
    }
    return applied;
  }, keys);
  const ignored = body.alerts.length - wanted.length;
  if (receipts.length === 0 || ignored > 0) receipts.push(IGNORED);
  const decisions = receipts.map(({ decision }) => decision);
  service.watcher.bodyTaken(body, ignored, decisions);
  return receipts;
}
