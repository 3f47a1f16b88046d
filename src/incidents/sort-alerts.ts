import type { Alert } from '../alerts/alert.js';
import type { ListedAlert } from '../alerts/listed-alert.js';
import { severityRank } from '../alerts/severity.js';
import type { Pipeline } from '../pipeline/types.js';
import type { Change } from '../service/change-incident.js';
import type { Service } from '../service/service.js';
import { type KnownAlert, knownAlerts, lockIncidentsOfBody, retireAlerts } from '../store/incidents.js';
import { lastResolves, saveResolves } from '../store/resolves.js';
import { LostRace, type Tx } from '../store/store.js';
import type { Incident, StoredAlert, Tables } from '../store/tables.js';
import { doubtOf, resolveOf, startAfter } from './doubt.js';
import { judge } from './judge.js';
import { canReopen, reopen } from './lifecycle.js';
import { newIncident, type Origin } from './new-incident.js';

export interface Arrival {
  key: string;
  listed: ListedAlert;
  /** As it may be stored; routing reads the listed one. */
  alert: Alert;
  /** The body says that it comes from the Alertmanager at `alertmanager.url`. */
  isHeld: boolean;
}

/** What one body brings to one incident. */
export interface Visit {
  change: Change;
  /** Null if this body opens it. */
  before: Incident | null;
  /** The rows to write. */
  alerts: StoredAlert[];
  /** The alerts that call for a run. */
  news: Arrival[];
  /** The body lists some alert of it, and not only in a stale resolve. */
  seen: boolean;
  stale: boolean;
  /** The body repeats a resolve, or lists an alert that is in doubt. */
  maybeLate: boolean;
  /** Some alert's status changed, short of being news. */
  shifted: boolean;
}

/** Locks the incidents that the body can touch, and finds each alert its place among them or in a new one. */
export async function sortIntoIncidents(
  service: Service,
  tx: Tx,
  origin: Origin,
  arrivals: ReadonlyMap<string, Arrival>,
): Promise<Visit[]> {
  const keys = [...arrivals.keys()];
  const locked = await lockIncidentsOfBody(tx, { group: origin.group, keys });
  const known = new Map((locked.length > 0 ? await knownAlerts(tx, { keys }) : []).map((row) => [row.key, row]));
  const resolves = await recallResolves(tx, [...arrivals.values()], known, service.clock.now());
  const sorter = new Sorter(service, tx, origin, locked, resolves);
  for (const arrival of arrivals.values()) sorter.sort(arrival, known.get(arrival.key));
  for (const [incident, moved] of sorter.moved) await retireAlerts(tx, { incident, keys: moved });
  return [...sorter.visits.values()];
}

/** Stores the body's resolves, and gives the earlier ones of its firing alerts that are new or in doubt. */
async function recallResolves(
  tx: Tx,
  arrivals: Arrival[],
  known: ReadonlyMap<string, KnownAlert>,
  now: number,
): Promise<Map<string, Tables['resolves']>> {
  const ended = arrivals.filter(({ listed }) => !listed.firing).map(({ key, listed }) => resolveOf(key, listed, now));
  // In one order, so that two bodies cannot deadlock.
  await saveResolves(
    tx,
    ended.sort((a, b) => (a.key < b.key ? -1 : 1)),
  );
  const isSure = (row: KnownAlert | undefined): boolean => row?.status === 'firing' && row.doubted_at === null;
  const keys = arrivals.filter(({ key, listed }) => listed.firing && !isSure(known.get(key))).map(({ key }) => key);
  return new Map((keys.length > 0 ? await lastResolves(tx, { keys }) : []).map((row) => [row.key, row]));
}

class Sorter {
  /** By incident id. Those that exist come first, so a replaced one is stored before its successor. */
  readonly visits = new Map<string, Visit>();
  /** The keys of the alerts that leave each closed incident. */
  readonly moved = new Map<string, string[]>();
  /** This group's latest incident for each pipeline. */
  private readonly latest = new Map<string | null, Visit>();
  private readonly now: number;

  constructor(
    private readonly service: Service,
    private readonly tx: Tx,
    private readonly origin: Origin,
    locked: Incident[],
    private readonly resolves: ReadonlyMap<string, Tables['resolves']>,
  ) {
    this.now = service.clock.now();
    for (const incident of locked) this.visit({ ...incident }, incident);
  }

  sort(arrival: Arrival, known: KnownAlert | undefined): void {
    const home = known && this.visits.get(known.incident_id);
    if (known && !home) throw new LostRace('another replica has just taken one of these alerts');
    if (known && home?.before?.status === 'open') return this.update(home, arrival, known);
    if (!arrival.listed.firing) return;
    const visit = this.place(arrival, home);
    if (known && visit !== home) {
      const moved = this.moved.get(known.incident_id);
      if (moved) moved.push(known.key);
      else this.moved.set(known.incident_id, [known.key]);
    }
    visit.seen = true;
    visit.news.push(arrival);
    const row = this.row(visit, arrival, known, 1);
    if (row.doubted_at !== null) visit.maybeLate = true;
    visit.alerts.push(row);
  }

  private update(visit: Visit, arrival: Arrival, known: KnownAlert): void {
    const judgement = judge(known, arrival.listed, this.service.config.incidents.rerun_after_seconds * 1000);
    if (judgement === 'stale_resolve') {
      visit.stale = true;
      return;
    }
    visit.seen = true;
    if (judgement === 'fires_anew') visit.news.push(arrival);
    else if (judgement !== 'repeat') visit.shifted = true;
    // Without a start of its own it would seem to begin anew with each repeat.
    if (arrival.listed.startsAt === null && judgement !== 'fires_anew') {
      arrival = { ...arrival, alert: { ...arrival.alert, starts_at: (JSON.parse(known.stored) as Alert).starts_at } };
    }
    const row = this.row(visit, arrival, known, judgement === 'fires_anew' ? 1 : known.is_news);
    // A sender lists a resolve once, so this is a twin's copy or a retry.
    if (row.doubted_at !== null || (judgement === 'repeat' && row.status === 'resolved')) visit.maybeLate = true;
    const same = judgement === 'repeat' && row.listed_by === known.listed_by && row.doubted_at === known.doubted_at;
    if (!same || JSON.stringify(row.alert) !== known.stored) visit.alerts.push(row);
  }

  /** An open incident of this group; else a thread that closed a moment ago, the alert's own first; else a new one. */
  private place({ listed, alert }: Arrival, home: Visit | undefined): Visit {
    const { config, pipelines } = this.service;
    const pipeline = listed.unreadable ? null : pipelines.route(listed.alert.labels);
    const latest = this.latest.get(pipeline?.name ?? null);
    if (latest?.change.incident.status === 'open') return latest;
    const recent = [home, latest].find((visit) => this.takesBack(visit, pipeline));
    if (recent) {
      if (recent.change.incident.status !== 'open') reopen(recent.change, pipeline);
      return recent;
    }
    if (latest) latest.change.incident.is_latest = 0;
    return this.visit(newIncident(config, this.origin, pipeline, alert, this.now, latest?.change.incident), null);
  }

  private takesBack(visit: Visit | undefined, pipeline: Pipeline | null): boolean {
    if (!visit?.before || visit.before.pipeline !== (pipeline?.name ?? null)) return false;
    return canReopen(visit.before, this.service.config, this.now);
  }

  private visit(incident: Incident, before: Incident | null): Visit {
    const change = { service: this.service, tx: this.tx, incident, now: this.now };
    const visit = { change, before, alerts: [], news: [], seen: false, stale: false, maybeLate: false, shifted: false };
    this.visits.set(incident.id, visit);
    if (incident.is_latest && incident.group_key === this.origin.group) this.latest.set(incident.pipeline, visit);
    return visit;
  }

  private row(
    { change: { incident } }: Visit,
    { key, listed, alert, isHeld }: Arrival,
    known: KnownAlert | undefined,
    is_news: StoredAlert['is_news'],
  ): StoredAlert {
    const resolve = this.resolves.get(key);
    const doubted_at = listed.firing ? doubtOf(listed, known, resolve, this.now) : null;
    const latestStart = Math.max(listed.startsAt ?? 0, known?.latest_start ?? 0) || null;
    const confirmed = listed.firing && doubted_at === null && (known?.doubted_at ?? null) !== null;
    return {
      incident_id: incident.id,
      key,
      is_latest: 1,
      status: listed.firing ? 'firing' : 'resolved',
      doubted_at,
      held_at: isHeld ? this.now : (known?.held_at ?? null),
      is_foreign: isHeld || is_news ? 0 : (known?.is_foreign ?? 0),
      listed_by: incident.group_key === this.origin.group ? null : this.origin.group,
      latest_start: confirmed ? startAfter(resolve, latestStart) : latestStart,
      is_news,
      rank: severityRank(alert.labels.severity),
      alert,
    };
  }
}
