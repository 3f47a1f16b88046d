// Brings the index up to date, away from the path of alerts. Until it has, a search reads the incidents themselves.
import { groupBy } from '../../base/values.js';
import * as queries from '../../store/queries/search.js';
import type { Bounds, SearchPlace, SearchSegment } from '../../store/search-tables.js';
import type { Service } from '../service.js';
import { readIncidents } from './read-incidents.js';
import { keysOf, nameIn, segmentOf } from './segment.js';

const FULL = { slots: 1024, alerts: 4096 };
const BATCH = 512;

type Deps = Pick<Service, 'store' | 'masker'>;

/** Indexes the incidents that have changed, each at most once, and takes out those that were removed. */
export async function updateIndex(deps: Deps, signal: AbortSignal): Promise<void> {
  for (let after = ''; !signal.aborted;) {
    const changed = (await queries.unindexedIncidents(deps.store, { after, limit: BATCH })).map(({ id }) => id);
    const removed = (await queries.removedIncidents(deps.store, { limit: BATCH })).map(({ id }) => id);
    if (changed.length + removed.length > 0) await indexBatch(deps, changed, removed, signal);
    if (changed.length < BATCH && removed.length < BATCH) return;
    after = changed.at(-1) ?? after;
  }
}

async function indexBatch(deps: Deps, changed: string[], removed: string[], signal: AbortSignal): Promise<void> {
  const { store } = deps;
  // Read first, so that whatever another replica indexes from here on shows as a newer revision.
  const segments = await queries.allSegments(store, {});
  const places = await queries.placesOfIncidents(store, { ids: [...changed, ...removed] });
  const placesIn = groupBy(places, ({ key }) => String(segmentOf(key)));
  const known = new Set(places.map(({ id }) => id));
  const unplaced = changed.filter((id) => !known.has(id));
  const last = segments.at(-1);
  const hasRoom = last && last.slots < FULL.slots && last.alerts < FULL.alerts;
  const open = hasRoom ? last : emptySegment((last?.id ?? 0) + 1);
  const room = FULL.slots - open.slots;
  const overflow = emptySegment(open.id + 1);
  const newcomers = new Map([
    [open, unplaced.slice(0, room)],
    [overflow, unplaced.slice(room)],
  ]);
  for (const segment of new Set([...segments, open, overflow])) {
    const [old = [], added = []] = [placesIn.get(String(segment.id)), newcomers.get(segment)];
    if (old.length + added.length === 0) continue;
    // The newest segment stays even when empty, so that its id is not used again.
    if (signal.aborted || !(await rewrite(deps, segment, old, added, segment === last))) return;
  }
  if (removed.length > 0) await store.write((tx) => queries.forgetRemoved(tx, { ids: removed }));
}

function emptySegment(id: number): SearchSegment {
  return { id, revision: 0, slots: 0, alerts: 0, masked_by: '', bounds: {} };
}

/** False if another replica has written it meanwhile. */
async function rewrite(
  deps: Deps,
  before: SearchSegment,
  old: SearchPlace[],
  added: string[],
  isLast: boolean,
): Promise<boolean> {
  const { id } = before;
  const { key: maskedBy } = deps.masker;
  const slots = new Map([
    ...old.filter((place) => place.id === place.incident_id).map(({ id, key }) => [id, Number(nameIn(key))] as const),
    ...added.map((id, index) => [id, before.slots + index] as const),
  ]);
  const { postings, places, alerts, versions } = await readIncidents(deps, id, slots);
  await postings.addStored(await queries.shardsBetween(deps.store, keysOf(id)), new Set(slots.values()));
  const shards = await postings.shards(id);
  const segment = {
    id,
    revision: before.revision + 1,
    slots: before.slots + added.length,
    alerts: before.alerts + Math.round((alerts * added.length) / slots.size),
    masked_by: before.slots === 0 || before.masked_by === maskedBy ? maskedBy : '',
    bounds: {
      incidents: widened(before.bounds.incidents, places.incidents),
      runs: widened(before.bounds.runs, places.runs),
    },
  };
  const now = [...places.incidents, ...places.runs];

  return deps.store.write(async (tx) => {
    if ((await queries.saveSegment(tx, segment)) === 0) return false;
    if (postings.isEmpty && !isLast) await queries.dropSegment(tx, { id });
    await queries.dropShards(tx, keysOf(id));
    await queries.insertShards(tx, shards);
    await queries.dropPlaces(tx, { keys: lackedBy(now, old).map(({ key }) => key) });
    await queries.insertPlaces(tx, lackedBy(old, now));
    const locked = await queries.lockFreeIncidents(tx, { ids: [...versions.keys()] });
    const unchanged = locked.filter(({ id, unindexed }) => versions.get(id) === unindexed);
    await queries.markIndexed(tx, { ids: unchanged.map(({ id }) => id) });
    return true;
  });
}

function lackedBy(these: SearchPlace[], others: SearchPlace[]): SearchPlace[] {
  const ids = new Map(these.map(({ key, id }) => [key, id]));
  return others.filter(({ key, id }) => ids.get(key) !== id);
}

function widened(bounds: Bounds | undefined, places: SearchPlace[]): Bounds | undefined {
  for (const { id, at } of places) {
    const { ids, times } = bounds ?? { ids: [id, id], times: [at, at] };
    bounds = {
      ids: [id < ids[0] ? id : ids[0], id > ids[1] ? id : ids[1]],
      times: [Math.min(at, times[0]), Math.max(at, times[1])],
    };
  }
  return bounds;
}
