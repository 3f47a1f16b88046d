import type { Point, Series } from '../client.js';

const COUNTER_NAME = /_(?:total|count|sum|bucket)$/;

/**
 * Whether these series of one metric count up. The name alone does not say: some gauges end in `_total`, some counters
 * do not, and a server that is sent its samples often has no metadata.
 */
export function isCounter(metric: string, series: readonly Series[]): boolean {
  let [rises, resets, dips] = [0, 0, 0];
  for (const { points } of series) {
    forEachPair(points, ([, from], [, to]) => {
      if (to > from) rises++;
      else if (to < from / 2) resets++;
      else if (to < from) dips++;
    });
  }
  if (COUNTER_NAME.test(metric)) return dips <= rises / 5 && resets <= Math.max(series.length, rises / 2);
  // Memory that leaks, or a disk or queue that fills, also only rises, and is better read as a level.
  return (
    rises >= 10 * series.length &&
    dips === 0 &&
    resets <= rises / 20 &&
    !/mem|heap|rss|disk|fs_|queue|lag/i.test(metric)
  );
}

/** The increase a second up to each sample. A counter that fell was reset, and has counted up from zero since. */
export function ratesOf(points: readonly Point[]): Point[] {
  const rates: Point[] = [];
  forEachPair(points, ([since, from], [time, to]) => rates.push([time, (to < from ? to : to - from) / (time - since)]));
  return rates;
}

export function resetsOf(points: readonly Point[]): number[] {
  const times: number[] = [];
  forEachPair(points, ([, from], [time, to]) => to < from && times.push(time));
  return times;
}

export function gapsOf(points: readonly Point[]): number[] {
  const gaps: number[] = [];
  forEachPair(points, ([since], [time]) => gaps.push(time - since));
  return gaps;
}

function forEachPair(points: readonly Point[], visit: (earlier: Point, later: Point) => unknown): void {
  for (let index = 1; index < points.length; index++) visit(points[index - 1] as Point, points[index] as Point);
}
