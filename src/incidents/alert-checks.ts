// Asks Alertmanager's API what no body says: which alerts are its own, and what became of doubted and silenced ones.
import { sleep } from '../base/clock.js';
import { messageOf } from '../base/text.js';
import { askAlertmanager, type Findings } from '../service/ask-alertmanager.js';
import { type Change, changeIncident } from '../service/change-incident.js';
import type { Service } from '../service/service.js';
import { alertsToCheck, incidentsToCheck, saveAlerts } from '../store/incidents.js';
import { lastResolves, saveResolves } from '../store/resolves.js';
import type { StoredAlert } from '../store/tables.js';
import { startAfter } from './doubt.js';
import { noteGone } from './what-fires.js';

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
    await changeIncident(service, id, (change) => record(change, taken, findings));
  }

  private warn(error: unknown): void {
    const problem = messageOf(error);
    if (problem !== this.problem) this.service.log.warn(`checking alerts failed, and will be tried again: ${problem}`);
    this.problem = problem;
  }
}

interface Taken extends Pick<Change, 'incident' | 'now'> {
  alerts: StoredAlert[];
}

/** Sets the next check before this one is made, which keeps other replicas off it and spaces out failures. */
async function take({ tx, incident, now }: Change): Promise<Taken | null> {
  if (incident.check_at === null || incident.check_at > now) return null;
  const alerts = incident.status === 'open' ? await alertsToCheck(tx, { incident: incident.id }) : [];
  const gap = Math.min(LONGEST_GAP_MS, Math.max(SHORTEST_GAP_MS, (now - incident.last_seen_at) / 10));
  incident.check_at = alerts.length > 0 ? now + gap : null;
  return alerts.length > 0 ? { incident, now, alerts } : null;
}

async function record(change: Change, taken: Taken, findings: Findings): Promise<void> {
  const { tx, incident, now } = change;
  if (incident.status !== 'open') return;
  const asked = new Map(taken.alerts.map((row) => [row.key, row]));
  const present = await alertsToCheck(tx, { incident: incident.id });
  const doubted = present.filter(({ doubted_at }) => doubted_at !== null).map(({ key }) => key);
  const resolves = new Map((await lastResolves(tx, { keys: doubted })).map((row) => [row.key, row]));

  const rows = present.flatMap((row): StoredAlert[] => {
    const before = asked.get(row.key);
    const finding = findings.get(row.key);
    // A body that came while Alertmanager was being asked is newer than its answer.
    if (!before || before.latest_start !== row.latest_start || before.doubted_at !== row.doubted_at) return [];
    if (finding === 'firing') {
      if (row.held_at !== null && row.doubted_at === null) return [];
      const latest_start = startAfter(resolves.get(row.key), row.latest_start);
      return [{ ...row, held_at: taken.now, doubted_at: null, latest_start }];
    }
    if (finding === undefined) return [{ ...row, is_foreign: 1 }];
    return before.status === row.status ? [{ ...row, status: 'resolved', doubted_at: null }] : [];
  });
  await saveAlerts(tx, rows);

  const gone = rows.filter(({ status }) => status === 'resolved').map(({ key }) => key);
  if (gone.length === 0) return;
  await saveResolves(
    tx,
    gone.map((key) => ({ key, ended_at: now, seen_at: now })),
  );
  await noteGone(
    change,
    gone.some((key) => asked.get(key)?.status === 'firing'),
  );
}
