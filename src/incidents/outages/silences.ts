// A silence that is made in Alertmanager itself sends no webhook, and neither does the end of what it covers. An outage
// would go on resting on the silenced incident's call, and its page would wait for that incident to expire.
import { CRITICAL } from '../../alerts/severity.js';
import { repeat } from '../../base/repeat.js';
import { messageOf } from '../../base/text.js';
import type { Outage } from '../../store/outage-tables.js';
import { findIncidents, firingAlerts } from '../../store/queries/incidents.js';
import { findOutage, mostUrgentOfOutage, newestOutages, openSharedOutages } from '../../store/queries/outages.js';
import type { Db } from '../../store/store.js';
import type { Incident } from '../../store/tables.js';
import type { Alertmanager } from '../alertmanager/client.js';
import { isKnownSilenced } from '../attention.js';
import { type Change, changeIncident, emit } from '../change-incident.js';
import { markSilenced } from '../operations.js';
import type { Service } from '../service.js';
import { isAnswered } from './answered.js';

const POLL_MS = 2000;
const ROUND_MS = 60_000;
const MOST_READ = 100;

/** Asks about each open outage of several incidents once a minute, and when an incident has joined it. */
export async function watchSilences(service: Service, signal: AbortSignal): Promise<void> {
  const { alertmanager, clock, config, store, log } = service;
  if (!alertmanager || !config.correlate) return;
  const onError = (error: unknown, failedLastTime: boolean): void => {
    if (!failedLastTime) log.warn(`asking about silences failed, and will be tried again: ${messageOf(error)}`);
  };
  const askedAtRevision = new Map<string, number>();
  // A silence that is found now was made since then.
  const lastAskedAt = new Map<string, number>();
  let roundBegan = -Infinity;
  await repeat({ clock, everyMs: POLL_MS, signal, onError }, async () => {
    const isNewRound = clock.monotonic() - roundBegan >= ROUND_MS;
    if (isNewRound) {
      roundBegan = clock.monotonic();
      askedAtRevision.clear();
    }
    const outages = isNewRound
      ? await openSharedOutages(store, {})
      : (await newestOutages(store, { limit: MOST_READ })).filter(({ size, open_count }) => size > 1 && open_count > 0);
    if (isNewRound) {
      const open = new Set(outages.map(({ id }) => id));
      for (const id of lastAskedAt.keys()) if (!open.has(id)) lastAskedAt.delete(id);
    }
    for (const outage of outages) {
      if (signal.aborted || askedAtRevision.get(outage.id) === outage.revision) continue;
      const askedAt = clock.now();
      await followSilences(service, alertmanager, outage, lastAskedAt.get(outage.id) ?? -Infinity);
      lastAskedAt.set(outage.id, askedAt);
      askedAtRevision.set(outage.id, outage.revision);
    }
  });
}

async function followSilences(
  service: Service,
  alertmanager: Alertmanager,
  { id, labels }: Pick<Outage, 'id' | 'labels'>,
  lastAskedAt: number,
): Promise<void> {
  const { store } = service;
  const silenced = await alertmanager.silencedAlerts(labels);
  if (silenced.size === 0) return;
  const readIncidents = async (): Promise<Incident[]> => {
    const members = await mostUrgentOfOutage(store, { id, limit: MOST_READ });
    return findIncidents(store, { ids: members.map(({ incident_id }) => incident_id) });
  };
  const isSilenced = async ({ tx, incident }: Pick<Change, 'incident'> & { tx: Db }): Promise<boolean> => {
    if (incident.status !== 'open' || incident.source !== 'alertmanager' || isKnownSilenced(incident)) return false;
    const firing = await firingAlerts(tx, incident.id);
    return firing.length > 0 && firing.every(({ alert, is_foreign }) => !is_foreign && silenced.has(alert.fingerprint));
  };
  let wasCallAnswered = false;
  for (const incident of await readIncidents()) {
    if (!(await isSilenced({ tx: store, incident }))) continue;
    const isNews = await changeIncident(service, incident.id, async (change) => {
      if (!(await isSilenced(change))) return false;
      const isFirstAnswer = !isAnswered(change.incident);
      markSilenced(change, change.now);
      return isFirstAnswer;
    });
    wasCallAnswered ||= isNews && incident.rank === CRITICAL;
  }
  if (!wasCallAnswered) return;
  // Read again: until the silence was stored, another incident could still escalate and rest on the silenced call.
  for (const incident of (await readIncidents()).filter((each) => mayHaveBeenMissed(each, lastAskedAt))) {
    await changeIncident(service, incident.id, async (change) => {
      const { calls = [] } = (await findOutage(change.tx, { id })) ?? {};
      const hasCalled = calls.some((call) => call.incident === incident.id);
      if (!hasCalled && mayHaveBeenMissed(change.incident, lastAskedAt)) emit(change, { kind: 'call_silenced' });
    });
  }
}

/** It opened, reopened or rose since the last answer, so whoever made the silence may not have seen it. */
function mayHaveBeenMissed(incident: Incident, lastAskedAt: number): boolean {
  const { status, rank, needs_person, people_called, opened_at, attention_reset_at } = incident;
  const hasEscalated = status === 'open' && rank === CRITICAL && needs_person === 1 && people_called === 1;
  return hasEscalated && !isAnswered(incident) && (attention_reset_at ?? opened_at) >= lastAskedAt;
}
