// What can be searched of an incident. It is masked as pages mask it, so a search tells nothing that they hide.
import { setImmediate } from 'node:timers/promises';
import { groupBy } from '../../base/values.js';
import { alertsToIndex, incidentsToIndex, moreAlertsToIndex, runsToIndex } from '../../store/queries/search.js';
import type { Searched, SearchPlace } from '../../store/search-tables.js';
import type { Db } from '../../store/store.js';
import type { Service } from '../service.js';
import { FIELDS, keyIn, labelField, Postings, UNFINISHED, unitOf, wordsOf } from './segment.js';

/** Read at once, between which the event loop gets a turn. */
const INCIDENTS_A_TURN = 64;
const ALERTS_A_TURN = 256;

interface Reading {
  postings: Postings;
  places: Record<Searched, SearchPlace[]>;
  alerts: number;
  /** The `unindexed` of each, from before anything else of it was read. */
  versions: Map<string, number>;
}

/** `slots` gives each incident's slot in the segment. One that no longer exists is left out. */
export async function readIncidents(
  { store, masker }: Pick<Service, 'store' | 'masker'>,
  segment: number,
  slots: ReadonlyMap<string, number>,
): Promise<Reading> {
  const postings = new Postings();
  const reading: Reading = { postings, places: { incidents: [], runs: [] }, alerts: 0, versions: new Map() };
  // Most texts of an alert are those of many others.
  const mask = remembering(masker.credentials);
  const words = remembering((text) => wordsOf(mask(text)));
  const fieldOf = remembering((name) => labelField(mask(name)));
  const addWords = (field: string, unit: number, texts: (string | null | undefined)[]): void => {
    for (const text of texts) if (text) for (const word of words(text)) postings.add(field, word, unit);
  };

  const all = [...slots.keys()].sort();
  for (let from = 0; from < all.length; from += INCIDENTS_A_TURN) {
    const incidents = await incidentsToIndex(store, { ids: all.slice(from, from + INCIDENTS_A_TURN) });
    const ids = incidents.map(({ id }) => id);
    const runsOf = groupBy(await runsToIndex(store, { ids }), ({ incident_id }) => incident_id);
    for (const { id, status, pipeline, opened_at, headline, unindexed } of incidents) {
      const slot = slots.get(id) ?? 0;
      reading.versions.set(id, unindexed);
      reading.places.incidents.push({ key: keyIn(segment, slot), id, incident_id: id, at: opened_at });
      postings.add(FIELDS.status, status, slot);
      if (pipeline !== null) postings.add(FIELDS.pipeline, pipeline, slot);
      addWords(FIELDS.words, slot, [pipeline, headline.title, headline.summary]);
      const runs = (runsOf.get(id) ?? []).sort((a, b) => (a.id < b.id ? -1 : 1));
      for (const [index, { verdict, ...run }] of runs.entries()) {
        const unit = unitOf(slot, index + 1);
        reading.places.runs.push({ key: keyIn(segment, unit), id: run.id, incident_id: id, at: run.created_at });
        postings.add(FIELDS.runStatus, run.finished_at === null ? UNFINISHED : run.status, unit);
        const findings = (verdict?.offers ?? []).map(({ summary }) => summary);
        addWords(FIELDS.runWords, unit, [verdict?.summary, verdict?.ended_by?.reason, ...findings]);
      }
    }
    const counts = new Map<number, number>();
    for await (const alerts of alertsOf(store, ids)) {
      for (const { incident_id, rank, alert } of alerts) {
        const slot = slots.get(incident_id) ?? 0;
        const number = (counts.get(slot) ?? 0) + 1;
        counts.set(slot, number);
        reading.alerts++;
        const unit = unitOf(slot, number);
        postings.add(FIELDS.rank, String(rank), unit);
        for (const [name, value] of Object.entries(alert.labels)) postings.add(fieldOf(name), mask(value), unit);
        addWords(FIELDS.words, slot, [...Object.values(alert.labels), ...Object.values(alert.annotations)]);
      }
      await setImmediate();
    }
  }
  return reading;
}

async function* alertsOf(db: Db, ids: string[]): AsyncGenerator<Awaited<ReturnType<typeof alertsToIndex>>> {
  const limit = ALERTS_A_TURN;
  while (ids.length > 0) {
    let alerts = await alertsToIndex(db, { ids, limit });
    yield alerts;
    const incident = alerts[limit - 1]?.incident_id;
    if (!incident) return;
    for (let last = alerts[limit - 1]; last; last = alerts[limit - 1]) {
      yield (alerts = await moreAlertsToIndex(db, { incident, after: last.key, limit }));
    }
    ids = ids.filter((id) => id > incident);
  }
}

function remembering<T>(make: (text: string) => T): (text: string) => T {
  const made = new Map<string, T>();
  return (text) => {
    let value = made.get(text);
    if (value === undefined) made.set(text, (value = make(text)));
    return value;
  };
}
