// Turns raw samples into what an operator would plot: rates, mean durations and shares of failures.
import type { Labels } from '../../../../alerts/alert.js';
import type { Point, Series } from '../client.js';
import { gapsOf, isCounter, ratesOf, resetsOf } from './counters.js';
import { countsFailures, isOutcomeLabel, type Meaning, meaningOf } from './meaning.js';
import { median } from '../statistics.js';

/** One line on such a plot. The series of replicas make one, so that it outlives a rollout. */
export interface Signal {
  /** The value of the label `by`. */
  owner: string;
  metric: string;
  labels: Labels;
  form: 'level' | 'rate' | 'mean' | 'failed share';
  meaning: Meaning;
  points: Point[];
  /** Seconds between scrapes. */
  step: number;
  /** When a counter behind it started again. */
  resets: number[];
}

/** Labels that tell replicas or their incarnations apart. */
const REPLICA_LABEL =
  /^(?:__name__|id|uid|image|version|revision|(?:\w+_)?(?:pod|instance|node|host|replica)(?:_?(?:name|id|ip|uid))?|(?:container|image)_id|\w+_hash)$/;
const USUAL_STEP = 60;

export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

export function scrapeStep(series: readonly Series[]): number {
  return median(series.slice(0, 50).flatMap(({ points }) => gapsOf(points))) || USUAL_STEP;
}

export function signalsOf(all: readonly Series[], by: string): Signal[] {
  const finite = all.map(({ labels, points }) => ({ labels, points: points.filter(([, v]) => Number.isFinite(v)) }));
  const metrics = groupBy(finite, ({ labels }) => labels.__name__ ?? '');
  return [...metrics].flatMap(([metric, series]) => {
    const counts = isCounter(metric, series);
    const observations = counts && metric.endsWith('_sum') ? metrics.get(metric.replace(/sum$/, 'count')) : undefined;
    const keyOf = ({ labels }: Series): string => JSON.stringify([labels[by], keptLabels(labels, by, counts)]);
    const observed = groupBy(observations ?? [], keyOf);
    return [...groupBy(series, keyOf)].flatMap(([key, group]): Signal[] => {
      const [{ labels }] = group as [Series];
      const [step, meaning] = [scrapeStep(group), meaningOf(metric)];
      const signal = { owner: labels[by] ?? '', metric, labels: keptLabels(labels, by, counts), step, resets: [] };
      if (!counts) {
        const levelMeaning = countsFailures(labels) && meaning !== 'latency' ? 'failures' : meaning;
        return [{ ...signal, form: 'level', meaning: levelMeaning, points: average(group, step) }];
      }
      const rates = asRates(group);
      if (observations) {
        const points = divide(rates, asRates(observed.get(key) ?? []), step);
        return [{ ...signal, form: 'mean', meaning: meaning === 'requests' ? 'other' : meaning, points }];
      }
      const resets = group.flatMap(({ points }) => resetsOf(points));
      const failed = rates.filter((each) => countsFailures(each.labels));
      // The count of a histogram of durations is a count of requests.
      const counted = meaning === 'latency' && metric.endsWith('_count') ? 'requests' : meaning;
      const rate: Signal = { ...signal, resets, form: 'rate', meaning: counted, points: total(rates, step) };
      if (failed.length === 0 || meaning === 'failures') return [rate];
      return [rate, { ...signal, form: 'failed share', meaning: 'failures', points: divide(failed, rates, step) }];
    });
  });
}

function keptLabels(labels: Labels, by: string, acrossOutcomes: boolean): Labels {
  // cAdvisor's `name` holds the id of the container.
  const isDropped = (name: string): boolean =>
    name === by ||
    REPLICA_LABEL.test(name) ||
    (name === 'name' && 'id' in labels) ||
    (acrossOutcomes && isOutcomeLabel(name));
  return Object.fromEntries(Object.entries(labels).filter(([name]) => !isDropped(name)));
}

function asRates(series: readonly Series[]): Series[] {
  return series.map(({ labels, points }) => ({ labels, points: ratesOf(points) }));
}

interface Cell {
  time: number;
  sum: number;
  count: number;
}

/** Targets are scraped at different moments, so their samples meet in cells one step wide. */
function cellsOf(series: readonly Series[], step: number): Map<number, Cell> {
  const cells = new Map<number, Cell>();
  for (const { points } of series) {
    for (const [time, value] of points) {
      const index = Math.floor(time / step);
      const cell = cells.get(index);
      if (!cell) cells.set(index, { time, sum: value, count: 1 });
      else Object.assign(cell, { time: Math.max(time, cell.time), sum: cell.sum + value, count: cell.count + 1 });
    }
  }
  return cells;
}

const inOrder = (points: Point[]): Point[] => points.sort(([a], [b]) => a - b);

function average(series: readonly Series[], step: number): Point[] {
  return inOrder([...cellsOf(series, step).values()].map(({ time, sum, count }) => [time, sum / count]));
}

/** A series that missed a scrape is taken to have been like the others, so that a gap is no dip. */
function total(series: readonly Series[], step: number): Point[] {
  const cells = [...cellsOf(series, step).values()].sort((a, b) => a.time - b.time);
  return cells.map(({ time, sum, count }, index) => {
    const usual = median(cells.slice(Math.max(0, index - 2), index + 3).map((cell) => cell.count));
    return [time, (sum / count) * usual];
  });
}

function divide(parts: readonly Series[], wholes: readonly Series[], step: number): Point[] {
  const above = cellsOf(parts, step);
  const below = [...cellsOf(wholes, step)].filter(([, { sum }]) => sum > 0);
  return inOrder(below.map(([index, { time, sum }]) => [time, (above.get(index)?.sum ?? 0) / sum]));
}
