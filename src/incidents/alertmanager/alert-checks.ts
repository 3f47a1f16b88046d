// Asks Alertmanager's API what no body says: which alerts are its own, and what became of doubted and silenced ones.
import { sleep } from '../../base/clock.js';
import { messageOf } from '../../base/text.js';
import { askAlertmanager } from './ask.js';
import { type Change, changeIncident } from '../change-incident.js';
import type { Service } from '../service.js';
import { alertsToCheck, incidentsToCheck } from '../../store/queries/incidents.js';
import { type AskedAlerts, recordFindings } from './record-findings.js';
import { scheduleAlertCheck } from '../operations.js';

const BATCH = 20;
const LOOK_EVERY_MS = 1000;
const SHORTEST_GAP_MS = 2000;
const LONGEST_GAP_MS = 60_000;

export class AlertChecks {
  private nap = new AbortController();
  private problem: string | null = null;

  constructor(private readonly service: Service) {}

  wake(): void {
    this.nap.abort();
  }

  /** One question at a time, so that the one asked before a side effect never waits behind these. */
  async run(signal: AbortSignal): Promise<void> {
    const { alertmanager, clock, store } = this.service;
    signal.addEventListener('abort', () => this.wake());
    const isStopping = (): boolean => signal.aborted;
    while (alertmanager && !isStopping()) {
      this.nap = new AbortController();
      try {
        for (const { id } of await incidentsToCheck(store, { now: clock.now(), limit: BATCH })) {
          if (isStopping()) return;
          await this.check(id);
          this.wake();
        }
      } catch (error) {
        this.warn(error);
      }
      await sleep(clock, LOOK_EVERY_MS, this.nap.signal);
    }
  }

  private async check(id: string): Promise<void> {
    const { service } = this;
    const taken = await changeIncident(service, id, take);
    if (!taken) return;
    const findings = await askAlertmanager(service, taken.incident, taken.alerts).catch((error: unknown) =>
      this.warn(error),
    );
    if (!findings) return;
    this.problem = null;
    await changeIncident(service, id, async (change) =>
      recordFindings(change, taken, findings, await alertsToCheck(change.tx, { incident: id })),
    );
  }

  private warn(error: unknown): void {
    const problem = messageOf(error);
    if (problem !== this.problem) this.service.log.warn(`checking alerts failed, and will be tried again: ${problem}`);
    this.problem = problem;
  }
}

/** Sets the next check before this one is made, which keeps other replicas off it and spaces out failures. */
async function take(change: Change): Promise<AskedAlerts | null> {
  const { tx, incident, now } = change;
  if (incident.check_at === null || incident.check_at > now) return null;
  const alerts = incident.status === 'open' ? await alertsToCheck(tx, { incident: incident.id }) : [];
  const gap = Math.min(LONGEST_GAP_MS, Math.max(SHORTEST_GAP_MS, (now - incident.last_seen_at) / 10));
  scheduleAlertCheck(change, alerts.length > 0 ? now + gap : null);
  return alerts.length > 0 ? { incident, now, alerts } : null;
}
