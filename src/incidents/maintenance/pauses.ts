import type { Labels } from '../../alerts/alert.js';
import { type Matcher, matchesAll, parseMatchers } from '../../alerts/matchers.js';
import { inSlices } from '../../base/slices.js';
import { allPauses } from '../../store/queries/pauses.js';
import type { Db } from '../../store/store.js';
import type { Pause } from '../../store/calendar-tables.js';

export interface KnownPause extends Pause {
  /** Whether its matchers fit. Its pipeline is not looked at. */
  fits: (labels: Labels) => boolean;
  parsed: Matcher[];
}

const NO_NAME = '?';

export function isOver({ ends_at, lifted_at }: Pause, now: number): boolean {
  return lifted_at !== null || (ends_at ?? Infinity) <= now;
}

export function isInForce(pause: Pause, now: number): boolean {
  return pause.starts_at <= now && !isOver(pause, now);
}

export function covers(pauses: KnownPause[], { labels }: { labels: Labels }): boolean {
  return pauses.some((pause) => pause.fits(labels));
}

/** `covering` has the pauses that cover any. It works in slices, since each of 50,000 alerts may meet 200 pauses. */
export async function sortByPauses<Row extends { alert: { labels: Labels } }>(
  pauses: KnownPause[],
  rows: readonly Row[],
): Promise<{ held: Row[]; free: Row[]; covering: Set<KnownPause> }> {
  const sorted = { held: [] as Row[], free: [] as Row[], covering: new Set<KnownPause>() };
  await inSlices(rows, (slice) => {
    for (const row of slice) {
      const fitting = pauses.filter(({ fits }) => fits(row.alert.labels));
      sorted[fitting.length > 0 ? 'held' : 'free'].push(row);
      for (const pause of fitting) sorted.covering.add(pause);
    }
  });
  return sorted;
}

/** Whether it would cover an alert that had one of `names` in place of each label that does not fit. */
export function coversNamed({ parsed }: KnownPause, labels: Labels, names: string[]): boolean {
  return parsed.every((matcher) => {
    const takes = (value: string): boolean => matchesAll([matcher], { [matcher.name]: value });
    // A matcher that takes anything, such as `!=` or `=~".+"`, names nothing.
    return matchesAll([matcher], labels) || (!takes(NO_NAME) && names.some(takes));
  });
}

/** This replica's copy of the stored pauses, so that an alert costs no query. */
export class Pauses {
  /** Those that ended a short while ago too. */
  all: KnownPause[] = [];
  private reads = 0;
  private latestRead = 0;

  /** A slow read never replaces what a later one has found. */
  async refresh(db: Db): Promise<void> {
    const read = ++this.reads;
    const rows = await allPauses(db, {});
    const known = new Map(this.all.map(({ id, fits, parsed }) => [id, { fits, parsed }]));
    const pauses = rows.map((row) => ({ ...row, ...(known.get(row.id) ?? compiled(row)) }));
    if (read > this.latestRead) [this.all, this.latestRead] = [pauses, read];
  }

  inForce(now: number): KnownPause[] {
    return this.all.filter((pause) => isInForce(pause, now));
  }

  /** Those in force that can cover the alerts of this pipeline. */
  of(pipeline: string | null, now: number): KnownPause[] {
    return this.inForce(now).filter((pause) => (pause.pipeline ?? pipeline) === pipeline);
  }
}

function compiled({ matchers }: Pause): Pick<KnownPause, 'fits' | 'parsed'> {
  const parsed = matchers.flatMap(parseMatchers);
  return { parsed, fits: (labels) => matchesAll(parsed, labels) };
}
