// Reads raw samples, since only they show the scrape interval, gaps, resets and which metrics are counters.
import { escapeRegExp } from '../../../../base/text.js';
import { groupBy } from '../../../../base/values.js';
import { ReplyTooLarge } from '../../../http.js';
import type { Answer, Series } from '../client.js';
import { matcher, selectorOf } from '../promql.js';
import type { Asking } from '../tool.js';
import { isInformative, type Meaning, meaningOf } from './meaning.js';
import type { Period } from './movement.js';
import { scrapeStep } from './signals.js';

interface Samples extends Answer {
  /** Metrics with more series than could be read. */
  leftOut: string[];
}

/** A histogram's `_sum` and `_count` are read together or not at all. */
interface Family {
  names: string[];
  series: number;
}

const HISTORY = 1800;
/** Half an hour holds too few samples of what is scraped this seldom. */
const [SLOW_STEP, LONG_HISTORY] = [120, 4 * 3600];
const MOST_SERIES = 4000;
const MOST_POINTS = 600_000;
const MOST_REQUESTS = 60;
/** What one request asks for. That is about 2 MiB at a scrape every 15 s, and a URL that proxies accept. */
const [BATCH_SERIES, BATCH_FAMILIES] = [500, 40];
/** When not all can be read, these come first. */
const TELLING: Meaning[] = ['health', 'failures', 'latency', 'usage', 'requests'];

export async function readSamples(
  given: string[],
  by: string,
  { at, until }: Period,
  asking: Asking,
): Promise<Samples> {
  const samples: Samples = { series: [], warnings: [], leftOut: [] };
  const matchers = [...given, matcher(by, '!=', '')];
  const left = { requests: MOST_REQUESTS, points: MOST_POINTS };
  const ask = async (query: string, time: number): Promise<Series[]> => {
    const { series, warnings } = await asking.prometheus.instant(query, time, asking.signal);
    samples.warnings.push(...warnings);
    for (const { points } of series) left.points -= points.length;
    return series;
  };
  /** Null once the bounds are reached. */
  const read = async (selector: string, from: number, to: number): Promise<Series[] | null> => {
    if (left.requests-- <= 0 || left.points <= 0) return null;
    try {
      return await ask(`${selector}[${Math.ceil(to - from)}s]`, to);
    } catch (error) {
      if (!(error instanceof ReplyTooLarge)) throw error;
      const middle = Math.round((from + to) / 2);
      return joined(await read(selector, from, middle), await read(selector, middle, to));
    }
  };

  const start = at - HISTORY;
  const counting = `count by (__name__) (last_over_time(${selectorOf(matchers)}[${Math.ceil(until - start)}s]))`;
  const families = familiesOf(await ask(counting, until));
  for (const names of batchesOf(families, samples.leftOut)) {
    const selector = selectorOf([...matchers, matcher('__name__', '=~', names.map(escapeRegExp).join('|'))]);
    let series = await read(selector, start, until);
    if (series && scrapeStep(series) >= SLOW_STEP) {
      series = joined(await read(selector, at - LONG_HISTORY, start), series) ?? series;
    }
    if (series) samples.series.push(...series);
    else samples.leftOut.push(...names);
  }
  return samples;
}

/** The names for each request. Those past the bound on series go to `leftOut`. */
function batchesOf(families: Family[], leftOut: string[]): string[][] {
  const batches: Family[][] = [];
  let room = MOST_SERIES;
  for (const family of families) {
    if (family.series > room) {
      leftOut.push(...family.names);
      continue;
    }
    room -= family.series;
    const last = batches.at(-1) ?? [];
    const size = last.reduce((sum, { series }) => sum + series, family.series);
    if (last.length > 0 && last.length < BATCH_FAMILIES && size <= BATCH_SERIES) last.push(family);
    else batches.push([family]);
  }
  return batches.map((batch) => batch.flatMap(({ names }) => names));
}

/** The samples of two adjoining spans as one. Before version 3, Prometheus gives a sample on the boundary to both. */
function joined(earlier: Series[] | null, later: Series[] | null): Series[] | null {
  if (!earlier || !later) return null;
  const same = groupBy([...earlier, ...later], ({ labels }) => JSON.stringify(labels, Object.keys(labels).sort()));
  return [...same.values()].map((parts) => ({
    labels: parts[0]?.labels ?? {},
    points: parts.flatMap(({ points }) => points).filter(([time], index, all) => time !== all[index - 1]?.[0]),
  }));
}

function familiesOf(counts: Series[]): Family[] {
  const sizes = new Map(counts.map(({ labels, points }) => [labels.__name__ ?? '', points[0]?.[1] ?? 0]));
  // A histogram's sum and count give its mean, for a fraction of the series that its buckets have.
  const isSummed = (name: string): boolean => name.endsWith('_bucket') && sizes.has(name.replace(/bucket$/, 'sum'));
  const wanted = [...sizes.keys()].filter((name) => isInformative(name) && !isSummed(name));
  return [...groupBy(wanted, (name) => name.replace(/_(?:sum|count)$/, ''))]
    .map(([stem, names]) => ({
      names,
      series: names.reduce((sum, name) => sum + (sizes.get(name) ?? 0), 0),
      isTelling: TELLING.includes(meaningOf(stem)),
    }))
    .sort((a, b) => Number(b.isTelling) - Number(a.isTelling) || a.series - b.series);
}
