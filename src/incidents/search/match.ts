// Works out which units of some segments a search matches.
import { setImmediate } from 'node:timers/promises';
import type { Matcher } from '../../alerts/matchers.js';
import { groupBy } from '../../base/values.js';
import { ENDED_STATUSES } from '../../engine/result.js';
import type { Searched, SearchShard } from '../../store/search-tables.js';
import { INCIDENT_STATUSES } from '../../store/tables.js';
import { FIELDS, keyIn, labelField, segmentOf, slotOf, UNFINISHED, wordsOf } from './segment.js';
import { valueTest } from './value-test.js';

const TERMS_A_TURN = 2000;

export interface Conditions {
  table: Searched;
  /** From `wordsOf`. Each must be part of a word of some alert or run. */
  words: string[];
  /** All must hold for one alert. */
  matchers: Matcher[];
  rank: number | undefined;
  status: string | undefined;
  pipeline: string | undefined;
}

/** Gives the shards with these keys. It may leave out those whose terms do not hold `clue`. */
export type ReadShards = (keys: string[], clue: string) => Promise<Omit<SearchShard, 'part'>[]>;

/** By segment. One with no units is left out. */
type Units = Map<number, Set<number>>;

export function fieldsRead({ words, matchers }: Conditions): Set<string> {
  const labels = [...matchers, ...words.flatMap((word) => asLabel(word) ?? [])];
  return new Set([...Object.values(FIELDS), ...labels.map(({ name }) => labelField(name))]);
}

/** Rows and cards show labels as `name=value`, and people search for what they see. */
function asLabel(word: string): { name: string; value: string } | null {
  const [, name, value = ''] = /^([\w.]+)=(.+)$/.exec(word) ?? [];
  return name ? { name: name.toLowerCase(), value } : null;
}

/** The keys of the places that match. Each condition reads only the segments that those before it have left. */
export async function matchIn(segments: number[], conditions: Conditions, read: ReadShards): Promise<string[]> {
  const { table, words, matchers, rank, status, pipeline } = conditions;
  const having = (field: string, test: (term: string) => boolean, clue = ''): Promise<Units> =>
    unitsHaving(segments, read, field, test, clue);
  const equal = (field: string, wanted: string): Promise<Units> => having(field, (term) => term === wanted, wanted);
  let slots: Units | undefined;
  const narrow = (units: Units): void => {
    const before = slots;
    slots = mapped(units, (unit, segment) => (before?.get(segment)?.has(slotOf(unit)) === false ? null : slotOf(unit)));
    segments = [...slots.keys()];
  };

  const wordHits: [ofIncidents: Units, ofRuns: Units][] = [];
  // A longer word is usually rarer.
  for (const word of words.toSorted((a, b) => b.length - a.length)) {
    const holds = (term: string): boolean => term.includes(word);
    const hits = await Promise.all([having(FIELDS.words, holds, word), having(FIELDS.runWords, holds, word)]);
    const label = asLabel(word);
    if (label) {
      const alerts = await having(labelField(label.name), (term) =>
        wordsOf(term).some((each) => each.startsWith(label.value)),
      );
      hits[0] = united(hits[0], mapped(alerts, slotOf));
    }
    wordHits.push(hits);
    narrow(united(...hits));
  }
  if (pipeline !== undefined) narrow(await equal(FIELDS.pipeline, pipeline));
  if (rank !== undefined) narrow(await equal(FIELDS.rank, String(rank)));

  let alerts: Units | undefined;
  const tests = matchers.map((matcher) => ({ field: labelField(matcher.name), ...valueTest(matcher) }));
  // A long clue narrows the most, and what a missing label passes the least.
  tests.sort((a, b) => Number(a.isInverse) - Number(b.isInverse) || b.clue.length - a.clue.length);
  for (const { field, isInverse, test, clue } of tests) {
    // A missing label has no term. If that passes, the alerts that fail are looked up instead.
    const hits = await having(field, test, clue);
    const candidates = alerts ?? (isInverse ? await having(FIELDS.rank, () => true) : hits);
    alerts = filtered(candidates, (unit, segment) => has(hits, segment, unit) !== isInverse);
    segments = [...alerts.keys()];
  }
  if (alerts) narrow(alerts);

  let found: Units;
  if (table === 'incidents') {
    const statuses: readonly string[] = status === undefined ? INCIDENT_STATUSES : [status];
    found = await having(FIELDS.status, (term) => statuses.includes(term), status);
  } else {
    const indexed = status && ((ENDED_STATUSES as readonly string[]).includes(status) ? status : UNFINISHED);
    const runs = await (indexed ? equal(FIELDS.runStatus, indexed) : having(FIELDS.runStatus, () => true));
    // What another run of its incident said is not this run's.
    found = filtered(runs, (unit, segment) =>
      wordHits.every(([ofIncidents, ofRuns]) => has(ofIncidents, segment, slotOf(unit)) || has(ofRuns, segment, unit)),
    );
  }
  found = filtered(found, (unit, segment) => !slots || has(slots, segment, slotOf(unit)));
  return [...found].flatMap(([segment, units]) => [...units].map((unit) => keyIn(segment, unit)));
}

async function unitsHaving(
  segments: number[],
  read: ReadShards,
  field: string,
  test: (term: string) => boolean,
  clue: string,
): Promise<Units> {
  const found: Units = new Map();
  if (segments.length === 0) return found;
  const keys = segments.map((segment) => keyIn(segment, field));
  let tested = 0;
  for (const [key, shards] of groupBy(await read(keys, clue), ({ key }) => key)) {
    const units = new Set<number>();
    for (const shard of shards) {
      let lists: number[][] | undefined;
      for (const [index, term] of (JSON.parse(shard.terms) as string[]).entries()) {
        if (++tested % TERMS_A_TURN === 0) await setImmediate();
        if (!test(term)) continue;
        lists ??= JSON.parse(shard.units) as number[][];
        for (const unit of lists[index] ?? []) units.add(unit);
      }
    }
    if (units.size > 0) found.set(segmentOf(key), units);
  }
  return found;
}

function has(units: Units, segment: number, unit: number): boolean {
  return units.get(segment)?.has(unit) ?? false;
}

/** `change` gives null for a unit that is to be left out. */
function mapped(all: Units, change: (unit: number, segment: number) => number | null): Units {
  const result: Units = new Map();
  for (const [segment, units] of all) {
    const kept = new Set<number>();
    for (const unit of units) {
      const changed = change(unit, segment);
      if (changed !== null) kept.add(changed);
    }
    if (kept.size > 0) result.set(segment, kept);
  }
  return result;
}

function filtered(all: Units, keep: (unit: number, segment: number) => boolean): Units {
  return mapped(all, (unit, segment) => (keep(unit, segment) ? unit : null));
}

function united(a: Units, b: Units): Units {
  const result = new Map(a);
  for (const [segment, units] of b) result.set(segment, new Set([...(a.get(segment) ?? []), ...units]));
  return result;
}
