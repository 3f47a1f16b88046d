// The index is cut into segments of about a thousand incidents. Each incident keeps one slot in one segment. For each
// field, such as a label, a segment lists its terms, and for each term the units that have it: incidents, or their
// alerts or runs. The lists are stored in small shards, so that the database hands over only those with a wanted term.
import { setImmediate } from 'node:timers/promises';
import { keyOf } from '../../base/hash.js';
import type { SearchShard } from '../../store/search-tables.js';

const SLOTS = 4096;
/** PostgreSQL compresses a longer row, and would have to expand it for each search. */
const SHARD = { termChars: 1200, units: 128 };
const TERMS_A_TURN = 5000;

/** An incident's own unit is its slot. Its alerts are numbered from 1, and so are its runs. */
export const unitOf = (slot: number, number: number): number => slot + number * SLOTS;
export const slotOf = (unit: number): number => unit % SLOTS;

export const FIELDS = {
  /** Of incidents. */
  words: 'w',
  status: 's',
  pipeline: 'p',
  /** Of alerts. Each has one. */
  rank: 'k',
  /** Of runs. Each has a status. */
  runWords: 'rw',
  runStatus: 'rs',
};

/** Of alerts. A name may be too long for a key, or hold a NUL. */
export const labelField = (name: string): string => keyOf(name);

/** A run's status in the index until it ends, since its incident does not change with each of the others. */
export const UNFINISHED = 'unfinished';

/** Of a field's shards, or of a unit's place. */
export const keyIn = (segment: number, name: string | number): string => `${segment}:${name}`;
export const segmentOf = (key: string): number => parseInt(key);
export const nameIn = (key: string): string => key.slice(key.indexOf(':') + 1);
export const keysOf = (segment: number): { from: string; before: string } => ({
  from: `${segment}:`,
  before: `${segment};`,
});

/** Capitals, since how a letter is written small can depend on its place in the word. */
export function wordsOf(text: string): string[] {
  return text.normalize('NFKC').toUpperCase().match(/\S+/g) ?? [];
}

/** A segment's lists, in memory. */
export class Postings {
  private readonly fields = new Map<string, Map<string, number[]>>();

  get isEmpty(): boolean {
    return this.fields.size === 0;
  }

  add(field: string, term: string, unit: number): void {
    let terms = this.fields.get(field);
    if (!terms) this.fields.set(field, (terms = new Map<string, number[]>()));
    const units = terms.get(term);
    if (!units) terms.set(term, [unit]);
    else if (units.at(-1) !== unit) units.push(unit);
  }

  /** Takes in what was stored, but for these slots. */
  async addStored(shards: SearchShard[], without: ReadonlySet<number>): Promise<void> {
    for (const [done, { key, terms, units }] of shards.entries()) {
      const [field, lists] = [nameIn(key), JSON.parse(units) as number[][]];
      for (const [index, term] of (JSON.parse(terms) as string[]).entries()) {
        for (const unit of lists[index] ?? []) if (!without.has(slotOf(unit))) this.add(field, term, unit);
      }
      if (done % 200 === 199) await setImmediate();
    }
  }

  /** Of the fields that are `wanted`, or of all. */
  async shards(segment: number, wanted?: ReadonlySet<string>): Promise<SearchShard[]> {
    const shards: SearchShard[] = [];
    let done = 0;
    for (const [field, all] of this.fields) {
      if (wanted && !wanted.has(field)) continue;
      let open = { terms: [] as string[], lists: [] as number[][], chars: 0, units: 0 };
      let left = all.size;
      for (const [term, units] of all) {
        open.terms.push(term);
        open.lists.push(units);
        open.chars += term.length + 3;
        open.units += units.length;
        if (--left === 0 || open.chars >= SHARD.termChars || open.units >= SHARD.units) {
          const texts = { terms: JSON.stringify(open.terms), units: JSON.stringify(open.lists) };
          shards.push({ key: keyIn(segment, field), part: shards.length, ...texts });
          open = { terms: [], lists: [], chars: 0, units: 0 };
        }
        if (++done % TERMS_A_TURN === 0) await setImmediate();
      }
    }
    return shards;
  }
}
