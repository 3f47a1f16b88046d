// Turns raw samples into what an operator would plot: rates, mean durations and shares of failures.
import type { Labels } from '../../../../alerts/alert.js';
import { filterValues, groupBy } from '../../../../base/values.js';
import type { Point, Series } from '../client.js';
import { gapsOf, isCounter, ratesOf, resetsOf } from './counters.js';
import { average, divide, total } from './combine.js';
import { countsFailures, isOutcomeLabel, type Meaning, meaningOf } from './meaning.js';
import { lowest, median } from '../statistics.js';
import { flatMapInTurns } from './turns.js';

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
const GAPS_READ = 30;

export function scrapeStep(series: readonly Series[]): number {
  return median(series.slice(0, 50).flatMap(({ points }) => gapsOf(points.slice(-GAPS_READ)))) || USUAL_STEP;
}

export async function signalsOf(all: readonly Series[], by: string): Promise<Signal[]> {
  const finite = await flatMapInTurns(all, ({ labels, points }) => [
    { labels, points: points.filter(([, value]) => Number.isFinite(value)) },
  ]);
  const metrics = groupBy(finite, ({ labels }) => labels.__name__ ?? '');
  const owners = groupBy(finite, ({ labels }) => labels[by] ?? '');
  const firstSeen = new Map([...owners].map(([owner, own]) => [owner, startOf(own)]));
  return flatMapInTurns(metrics, ([metric, series]) => {
    const counts = isCounter(metric, series);
    const meaning = meaningOf(metric);
    const observations = counts && metric.endsWith('_sum') ? metrics.get(metric.replace(/sum$/, 'count')) : undefined;
    const keyOf = ({ labels }: Series): string => JSON.stringify([labels[by], keptLabels(labels, by, counts)]);
    const observed = groupBy(observations ?? [], keyOf);
    return flatMapInTurns(groupBy(series, keyOf), ([key, found]): Signal[] => {
      const [{ labels }] = found as [Series];
      const step = scrapeStep(found);
      const group = meaning === 'failures' ? zeroSince(firstSeen.get(labels[by] ?? '') ?? NaN, found, step) : found;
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

const startOf = (series: readonly Series[]): number => lowest(series.map(({ points }) => points[0]?.[0] ?? NaN));

/** A kind of failure often has no series until it first occurs, which says that there were none before. */
function zeroSince(since: number, series: Series[], step: number): Series[] {
  const start = startOf(series);
  const missing = Math.floor((start - since) / step);
  if (!(missing > 2)) return series;
  const zeros = Array.from({ length: missing }, (_, n): Point => [start - (missing - n) * step, 0]);
  const first = series.find(({ points }) => points[0]?.[0] === start);
  return series.map((each) => (each === first ? { ...each, points: [...zeros, ...each.points] } : each));
}

function keptLabels(labels: Labels, by: string, acrossOutcomes: boolean): Labels {
  // cAdvisor's `name` holds the id of the container.
  const isDropped = (name: string): boolean =>
    name === by ||
    REPLICA_LABEL.test(name) ||
    (name === 'name' && 'id' in labels) ||
    (acrossOutcomes && isOutcomeLabel(name));
  return filterValues(labels, (_, name) => !isDropped(name));
}

function asRates(series: readonly Series[]): Series[] {
  return series.map(({ labels, points }) => ({ labels, points: ratesOf(points) }));
}
