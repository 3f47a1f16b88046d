// Which alerts the Alertmanager at `alertmanager.url` can speak for, and what it says of them.
import { commonLabels } from '../../alerts/alert.js';
import { messageOf } from '../../base/text.js';
import type { StoredAlert } from '../../store/tables.js';
import type { Change } from '../change-incident.js';
import type { Service } from '../service.js';

/** The alerts that Alertmanager is asked about, as they were stored at `now`. */
export interface Question extends Pick<Change, 'service' | 'incident' | 'now'> {
  alerts: StoredAlert[];
}

/** By alert key. An alert that is missing is not this Alertmanager's, which therefore says nothing about it. */
export type Findings = ReadonlyMap<string, 'firing' | 'gone'>;

/** Prometheus sends an alert again at its rule's first evaluation after a minute, and some rules run every three. */
const RESEND_MS = 300_000;

/** False for Grafana's alerts, and with no `alertmanager.url`. */
export function canAskAbout({ service, incident }: Pick<Change, 'service' | 'incident'>): boolean {
  return service.alertmanager !== null && incident.source === 'alertmanager';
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
export async function askAlertmanager(question: Question): Promise<Findings> {
  const { service, alerts } = question;
  const findings = new Map<string, 'firing' | 'gone'>();
  const asked = canAskAbout(question) ? alerts.filter(({ is_foreign }) => !is_foreign) : [];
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
