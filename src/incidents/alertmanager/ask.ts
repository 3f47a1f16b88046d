// Which alerts the Alertmanager at `alertmanager.url` can speak for, and what it says of them.
import { commonLabels } from '../../alerts/alert.js';
import { messageOf } from '../../base/text.js';
import type { Incident, StoredAlert } from '../../store/tables.js';
import type { Service } from '../service.js';

type Asked = Pick<StoredAlert, 'key' | 'alert' | 'held_at' | 'is_foreign'>;

/** By alert key. An alert that is missing is not this Alertmanager's, which therefore says nothing about it. */
export type Findings = ReadonlyMap<string, 'firing' | 'gone'>;

/** Prometheus sends an alert again at its rule's first evaluation after a minute, and some rules run every three. */
const RESEND_MS = 300_000;

/** False for Grafana's alerts, and once Alertmanager has been asked about this one and did not know it. */
export function mayBeFromAlertmanager(
  { alertmanager }: Service,
  incident: Pick<Incident, 'source'>,
  alert: Pick<StoredAlert, 'is_foreign'>,
): boolean {
  return alertmanager !== null && incident.source === 'alertmanager' && !alert.is_foreign;
}

/** The body gives `alertmanager.url` as its origin. With several senders, each cluster's may go by the same name. */
export function namesAlertmanagerUrl({ config }: Service, externalUrl: string | undefined): boolean {
  const { url } = config.alertmanager;
  if (!url || !externalUrl || (config.auth?.senders.length ?? 1) > 1) return false;
  const [ours, theirs] = [url, externalUrl].map((text) => URL.parse(text.replace(/\/*$/, '/')));
  return ours?.origin === theirs?.origin && ours?.pathname === theirs?.pathname;
}

/**
 * Silenced and inhibited alerts are `firing`. Only one that Alertmanager is known to have held can be `gone`.
 * Rejects, with a sentence for people, if it cannot say. Never call this inside a transaction.
 */
export async function askAlertmanager(
  service: Service,
  incident: Pick<Incident, 'source'>,
  alerts: readonly Asked[],
): Promise<Findings> {
  const findings = new Map<string, 'firing' | 'gone'>();
  const asked = alerts.filter((alert) => mayBeFromAlertmanager(service, incident, alert));
  if (!service.alertmanager || asked.length === 0) return findings;
  try {
    const labels = commonLabels(asked.map(({ alert }) => alert));
    const { fingerprints, startedAt } = await service.alertmanager.activeAlerts(labels);
    const justStarted = service.clock.now() - startedAt < RESEND_MS;
    for (const { key, alert, held_at } of asked) {
      if (fingerprints.has(alert.fingerprint)) findings.set(key, 'firing');
      else if (justStarted && startedAt > (held_at ?? Date.parse(alert.starts_at))) {
        throw new Error('it has just restarted, and may not have been sent its alerts again');
      } else if (held_at !== null) findings.set(key, 'gone');
    }
  } catch (error) {
    const cause = service.masker.text(messageOf(error));
    throw new Error(`Alertmanager could not say whether the alert still fires: ${cause}`, { cause: error });
  }
  return findings;
}
