import type { Labels } from '../../alerts/alert.js';
import { matchesAll, parseMatchers } from '../../alerts/matchers.js';
import { allPauses } from '../../store/queries/pauses.js';
import type { Db } from '../../store/store.js';
import type { Pause } from '../../store/tables.js';

export interface KnownPause extends Pause {
  /** Whether its matchers fit. Its pipeline is not looked at. */
  fits: (labels: Labels) => boolean;
}

export function isOver({ ends_at, lifted_at }: Pause, now: number): boolean {
  return lifted_at !== null || (ends_at ?? Infinity) <= now;
}

export function isInForce(pause: Pause, now: number): boolean {
  return pause.starts_at <= now && !isOver(pause, now);
}

export function covers(pauses: KnownPause[], { labels }: { labels: Labels }): boolean {
  return pauses.some((pause) => pause.fits(labels));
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
    const known = new Map(this.all.map(({ id, fits }) => [id, fits]));
    const pauses = rows.map((row) => ({ ...row, fits: known.get(row.id) ?? fitting(row) }));
    if (read > this.latestRead) [this.all, this.latestRead] = [pauses, read];
  }

  /** Those in force that can cover the alerts of this pipeline. */
  of(pipeline: string | null, now: number): KnownPause[] {
    return this.all.filter((pause) => isInForce(pause, now) && (pause.pipeline ?? pipeline) === pipeline);
  }
}

function fitting({ matchers }: Pause): KnownPause['fits'] {
  const parsed = matchers.flatMap(parseMatchers);
  return (labels) => matchesAll(parsed, labels);
}
