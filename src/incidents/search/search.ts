// Finds a page of incidents or runs: in the index, and among the incidents that have changed since they were indexed.
import { setImmediate } from 'node:timers/promises';
import { validate } from 'uuid';
import { newestFirst } from '../../base/ids.js';
import { type ListPage, pageOf } from '../../store/queries/lists.js';
import { allSegments, placesAt, shardsLike, unindexedIncidents } from '../../store/queries/search.js';
import type { Bounds, Searched, SearchPlace, SearchSegment } from '../../store/search-tables.js';
import type { Tables } from '../../store/tables.js';
import { findRuns } from '../../store/queries/runs.js';
import { findIncidents } from '../../store/queries/incidents.js';
import type { Service } from '../service.js';
import { type Conditions, fieldsRead, matchIn, type ReadShards } from './match.js';
import { readIncidents } from './read-incidents.js';
import { segmentOf } from './segment.js';

/** Read at once, between which the event loop gets a turn. */
const MOST_SEGMENTS = 16;
const MOST_IDS = 5000;
const MOST_INCIDENTS = 256;
const MOST_TRIES = 3;

interface Search extends Conditions {
  /** Of when an incident opened, or a run was queued. */
  since: number | undefined;
  until: number | undefined;
  cursor: string | undefined;
  limit: number;
}

/** What a word of the search is the id of. */
interface Named {
  word: string;
  incident: string;
  run?: string;
}

type Deps = Pick<Service, 'store' | 'masker'>;
type Row = Tables[Searched];

/** Newest first. */
export async function search(deps: Deps, wanted: Search): Promise<ListPage<Row>> {
  const named = await namedById(deps, wanted.words);
  if (named) {
    const searching = new Searching(deps, { ...wanted, words: wanted.words.filter((word) => word !== named.word) });
    await searching.amongNamed(named);
    return pageOf(searching.rows, wanted.limit);
  }
  for (let tries = 1; ; tries++) {
    const searching = new Searching(deps, wanted);
    // In this order, an incident that is indexed meanwhile is not missed.
    const unindexed = await allUnindexed(deps);
    const read = await searching.inIndex(await allSegments(deps.store, {}), new Set(unindexed));
    // A segment that was rewritten between two reads may have numbered an incident's alerts in two ways.
    const revisions = new Map((await allSegments(deps.store, {})).map(({ id, revision }) => [id, revision]));
    if (tries < MOST_TRIES && read.some(({ id, revision }) => revisions.get(id) !== revision)) continue;
    await searching.amongUnindexed(unindexed);
    return pageOf(searching.rows, wanted.limit);
  }
}

/** Ids are not indexed as words, since a short word such as `502` is part of many. */
async function namedById({ store }: Deps, words: string[]): Promise<Named | undefined> {
  for (const word of words.filter(validate)) {
    const ids = [word.toLowerCase()];
    const [[incident], [run]] = await Promise.all([findIncidents(store, { ids }), findRuns(store, { ids })]);
    if (incident) return { word, incident: incident.id };
    if (run) return { word, incident: run.incident_id, run: run.id };
  }
  return undefined;
}

/** Oldest first. */
async function allUnindexed({ store }: Deps): Promise<string[]> {
  const ids: string[] = [];
  for (;;) {
    const rows = await unindexedIncidents(store, { after: ids.at(-1) ?? '', limit: MOST_IDS });
    for (const { id } of rows) ids.push(id);
    if (rows.length < MOST_IDS) return ids;
    await setImmediate();
  }
}

class Searching {
  /** The newest so far: one more than a page at most. */
  rows: Row[] = [];

  constructor(
    private readonly deps: Deps,
    private readonly wanted: Search,
  ) {}

  /** Resolves to the segments that it read. */
  async inIndex(all: SearchSegment[], unindexed: ReadonlySet<string>): Promise<SearchSegment[]> {
    const { store, masker } = this.deps;
    const readShards: ReadShards = (keys, clue) => {
      const spelled = JSON.stringify(clue).slice(1, -1);
      return shardsLike(store, { keys, pattern: `%${spelled.replace(/[%_^]/g, '^$&')}%` });
    };
    let waiting = all
      .flatMap((segment) => {
        const bounds = segment.bounds[this.wanted.table];
        return bounds && this.mayHold(bounds) ? { id: bounds.ids[1], segment } : [];
      })
      .sort(newestFirst);
    const { key: maskedBy } = masker;
    const read: SearchSegment[] = [];
    // A common term fills the page from the first.
    for (let size = 1; waiting.length > 0; size = Math.min(2 * size, MOST_SEGMENTS)) {
      const segments = waiting.splice(0, size).map(({ segment }) => segment);
      read.push(...segments);
      const keys = await matchIn(
        segments.map(({ id }) => id),
        this.wanted,
        readShards,
      );
      for (const { id, masked_by, bounds } of segments) {
        const own = keys.filter((key) => segmentOf(key) === id);
        if (own.length === 0 || !this.isNewEnough(bounds[this.wanted.table]?.ids[1] ?? '')) continue;
        const places = (await placesAt(store, { keys: own })).filter(({ incident_id }) => !unindexed.has(incident_id));
        // It may hold what has become known as a secret since.
        await this.take(places, masked_by !== maskedBy);
      }
      waiting = waiting.filter(({ id }) => this.isNewEnough(id));
      await setImmediate();
    }
    return read;
  }

  async amongUnindexed(ids: string[]): Promise<void> {
    const { table, cursor } = this.wanted;
    let waiting = ids.filter((id) => table === 'runs' || cursor === undefined || id < cursor);
    for (;;) {
      // An old incident may have a new run.
      if (table === 'incidents') waiting = waiting.filter((id) => this.isNewEnough(id));
      if (waiting.length === 0) return;
      await this.take(await this.matchStored(waiting.splice(-MOST_INCIDENTS)), false);
    }
  }

  async amongNamed({ incident, run }: Named): Promise<void> {
    const places = await this.matchStored([incident]);
    await this.take(run && this.wanted.table === 'runs' ? places.filter(({ id }) => id === run) : places, false);
  }

  /** Indexes these incidents in memory, as they are now. */
  private async matchStored(ids: string[]): Promise<SearchPlace[]> {
    const { postings, places } = await readIncidents(this.deps, 0, new Map(ids.map((id, slot) => [id, slot])));
    const shards = await postings.shards(0, fieldsRead(this.wanted));
    const readShards: ReadShards = (keys) => Promise.resolve(shards.filter(({ key }) => keys.includes(key)));
    const keys = new Set(await matchIn([0], this.wanted, readShards));
    return places[this.wanted.table].filter(({ key }) => keys.has(key));
  }

  private async take(places: SearchPlace[], checksAgain: boolean): Promise<void> {
    const { table, status, limit } = this.wanted;
    let waiting = places.filter(({ id, at }) => this.mayHold({ ids: [id, id], times: [at, at] })).sort(newestFirst);
    while ((waiting = waiting.filter(({ id }) => this.isNewEnough(id))).length > 0) {
      let next = waiting.splice(0, limit + 1);
      if (checksAgain) {
        const stored = await this.matchStored([...new Set(next.map(({ incident_id }) => incident_id))]);
        next = next.filter(({ id }) => stored.some((place) => place.id === id));
      }
      const find = table === 'incidents' ? findIncidents : findRuns;
      const rows: Row[] = await find(this.deps.store, { ids: next.map(({ id }) => id) });
      const matching = rows.filter((row) => status === undefined || row.status === status);
      this.rows = [...this.rows, ...matching].sort(newestFirst).slice(0, limit + 1);
      await setImmediate();
    }
  }

  private mayHold({ ids, times }: Bounds): boolean {
    const { since = -Infinity, until = Infinity, cursor } = this.wanted;
    return times[1] >= since && times[0] < until && (cursor === undefined || ids[0] < cursor);
  }

  /** To get onto the page. */
  private isNewEnough(id: string): boolean {
    return id > (this.rows[this.wanted.limit]?.id ?? '');
  }
}
