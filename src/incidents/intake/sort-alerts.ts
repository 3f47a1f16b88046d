import type { Alert } from '../../alerts/alert.js';
import { severityRank } from '../../alerts/severity.js';
import { inSlices, turnIfLong } from '../../base/slices.js';
import type { Pipeline } from '../../pipeline/types.js';
import type { Change } from '../change-incident.js';
import type { Service } from '../service.js';
import { type KnownAlert, knownAlerts, lockIncidentsOfBody, retireAlerts } from '../../store/queries/incidents.js';
import { LostRace, type Tx } from '../../store/store.js';
import type { Incident, StoredAlert } from '../../store/tables.js';
import { alertRow, type Arrival, type History } from './alert-row.js';
import { recordResolves, repeatsResolve } from './late-bodies.js';
import { judge } from './judge.js';
import { newIncident, type Origin } from '../new-incident.js';
import { reopen, supersede } from '../operations.js';

/** What one body brings to one incident. */
export interface IncidentUpdate {
  change: Change;
  /** Null if this body opens it. */
  before: Incident | null;
  /** Its rank before this body, or that of the incident which it succeeds. */
  earlierRank: number | null;
  /** The rows to write. */
  alerts: StoredAlert[];
  /** The alerts that call for a run. One `isBack` if it has only just resolved, or was merely missing. */
  newAlerts: (Arrival & { isBack: boolean })[];
  /** The body lists some alert of it, and not only in a stale resolve. */
  seen: boolean;
  stale: boolean;
  /** Some alert's status changed in a way that calls for no run. */
  statusChanged: boolean;
  /** Some firing alert is in doubt, or nobody knows yet whether it is Alertmanager's own. */
  needsCheck: boolean;
}

/** Locks the incidents that the body can touch, and finds each alert its place among them or in a new one. */
export async function sortIntoIncidents(
  service: Service,
  tx: Tx,
  origin: Origin,
  arrivals: ReadonlyMap<string, Arrival>,
): Promise<{ updates: IncidentUpdate[]; mayBeLate: boolean }> {
  const keys = [...arrivals.keys()];
  const locked = await lockIncidentsOfBody(tx, { group: origin.group, keys });
  await turnIfLong(keys);
  const sorter = new Sorter(service, tx, origin, locked);
  const known = new Map((locked.length > 0 ? await knownAlerts(tx, { keys }) : []).map((row) => [row.key, row]));
  const listed = [...arrivals.values()];
  const resolves = await recordResolves(tx, listed, known, service.clock.now());
  await inSlices(listed, (slice) => {
    for (const arrival of slice)
      sorter.sort(arrival, { known: known.get(arrival.key), resolve: resolves.get(arrival.key) });
  });
  for (const [incident, moved] of sorter.moved) await retireAlerts(tx, { incident, keys: moved });
  return { updates: [...sorter.updates.values()], mayBeLate: sorter.mayBeLate };
}

class Sorter {
  /** By incident id. Those that exist come first, so a replaced one is stored before its successor. */
  readonly updates = new Map<string, IncidentUpdate>();
  /** The keys of the alerts that leave each closed incident. */
  readonly moved = new Map<string, string[]>();
  /** Something in the body suggests that a newer one has been taken already. */
  mayBeLate = false;
  /** This group's latest incident for each pipeline. */
  private readonly latest = new Map<string | null, IncidentUpdate>();
  private readonly now: number;

  constructor(
    private readonly service: Service,
    private readonly tx: Tx,
    private readonly origin: Origin,
    locked: Incident[],
  ) {
    this.now = service.clock.now();
    for (const incident of locked) this.addUpdate({ ...incident }, incident, incident.rank);
  }

  sort(arrival: Arrival, history: History): void {
    const { known } = history;
    const holder = known && this.updates.get(known.incident_id);
    if (known && !holder) throw new LostRace('another replica has just taken one of these alerts');
    if (repeatsResolve(arrival.listed, known, history.resolve)) this.mayBeLate = true;
    if (known && holder?.before?.status === 'open') return this.sortKnown(holder, arrival, { ...history, known });
    if (!arrival.listed.firing) return;
    const update = this.place(arrival, holder);
    if (known && update !== holder) {
      const moved = this.moved.get(known.incident_id);
      if (moved) moved.push(known.key);
      else this.moved.set(known.incident_id, [known.key]);
    }
    update.alerts.push(this.take(update, arrival, history, true));
  }

  private sortKnown(update: IncidentUpdate, arrival: Arrival, history: History & { known: KnownAlert }): void {
    const { known } = history;
    const judgement = judge(
      known,
      history.resolve,
      arrival.listed,
      this.service.config.incidents.rerun_after_seconds * 1000,
    );
    if (judgement === 'stale_resolve') {
      update.stale = this.mayBeLate = true;
      return;
    }
    const outranks = arrival.listed.firing && severityRank(arrival.alert.labels.severity) < (update.earlierRank ?? 0);
    const needsRun = judgement === 'fires_anew' || outranks || (judgement === 'reported_again' && known.is_news === 1);
    if (!needsRun && judgement !== 'repeat') update.statusChanged = true;
    // Without a start of its own it would seem to begin anew with each repeat.
    if (arrival.listed.startsAt === null && judgement !== 'fires_anew') {
      arrival = { ...arrival, alert: { ...arrival.alert, starts_at: (JSON.parse(known.stored) as Alert).starts_at } };
    }
    const row = this.take(update, arrival, history, needsRun);
    const same = judgement === 'repeat' && row.listed_by === known.listed_by && row.doubted_at === known.doubted_at;
    if (!same || JSON.stringify(row.alert) !== known.stored) update.alerts.push(row);
  }

  /** Notes in the update what this alert brings to it, and gives its row. */
  private take(update: IncidentUpdate, arrival: Arrival, history: History, needsRun: boolean): StoredAlert {
    const row = alertRow(update.change, this.origin.group, arrival, history, needsRun);
    const isDoubted = row.doubted_at !== null;
    update.seen = true;
    update.needsCheck ||= row.status === 'firing' && !row.is_foreign && (isDoubted || row.held_at === null);
    this.mayBeLate ||= isDoubted;
    if (needsRun) update.newAlerts.push({ isBack: this.isBack(row, history), ...arrival });
    return row;
  }

  private isBack({ rank }: StoredAlert, { known, resolve }: History): boolean {
    if (known?.rank !== rank) return false;
    const window = this.service.config.incidents.reopen_window_seconds * 1000;
    return known.status === 'unreported' || (resolve !== undefined && this.now - resolve.seen_at <= window);
  }

  /** An open incident of this group; else a thread that closed a moment ago, the alert's own first; else a new one. */
  private place({ listed, alert }: Arrival, holder: IncidentUpdate | undefined): IncidentUpdate {
    const { config, pipelines } = this.service;
    const pipeline = listed.unreadable ? null : pipelines.route(listed.alert.labels);
    const latest = this.latest.get(pipeline?.name ?? null);
    if (latest?.change.incident.status === 'open') return latest;
    const recent = [holder, latest].find((update) => this.canReopen(update?.before, pipeline));
    if (recent) {
      if (recent.change.incident.status !== 'open') reopen(recent.change);
      return recent;
    }
    const earlier = latest?.change.incident;
    if (latest) supersede(latest.change);
    const incident = newIncident(config, this.origin, pipeline, alert, this.now, earlier);
    return this.addUpdate(incident, null, earlier?.rank ?? null);
  }

  private canReopen(before: Incident | null | undefined, pipeline: Pipeline | null): boolean {
    if (!before?.is_latest || before.closed_at === null || before.pipeline !== (pipeline?.name ?? null)) return false;
    return this.now - before.closed_at <= this.service.config.incidents.reopen_window_seconds * 1000;
  }

  private addUpdate(incident: Incident, before: Incident | null, earlierRank: number | null): IncidentUpdate {
    const change = { service: this.service, tx: this.tx, incident, now: this.now, events: [] };
    const nothingYet = {
      alerts: [],
      newAlerts: [],
      seen: false,
      stale: false,
      statusChanged: false,
      needsCheck: false,
    };
    const update = { change, before, earlierRank, ...nothingYet };
    this.updates.set(incident.id, update);
    if (incident.is_latest && incident.group_key === this.origin.group) this.latest.set(incident.pipeline, update);
    return update;
  }
}
