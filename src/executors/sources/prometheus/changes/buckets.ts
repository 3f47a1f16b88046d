import { groupBy } from '../../../../base/values.js';
import type { Point, Series } from '../client.js';

/** Replaces buckets with the `_sum` and `_count` that they imply, taking each observation at the middle of its bucket. */
export function withoutBuckets(all: readonly Series[]): Series[] {
  const isBucket = ({ labels }: Series): boolean => 'le' in labels && !!labels.__name__?.endsWith('_bucket');
  const histograms = groupBy(all.filter(isBucket), ({ labels }) => JSON.stringify({ ...labels, le: '' }));
  const counted = new Set(all.map(({ labels }) => labels.__name__));
  const implied = [...histograms.values()].flatMap((buckets) => {
    const bounded = buckets.map((bucket) => ({ bound: Number(bucket.labels.le?.replace(/Inf$/, 'Infinity')), bucket }));
    bounded.sort((a, b) => a.bound - b.bound);
    const [sums, counts] = [new Map<number, number>(), new Map<number, number>()];
    let below = 0;
    for (const { bound, bucket } of bounded) {
      const middle = Number.isFinite(bound) ? (below + bound) / 2 : 2 * below;
      for (const [time, count] of bucket.points) {
        sums.set(time, (sums.get(time) ?? 0) + middle * (count - (counts.get(time) ?? 0)));
        counts.set(time, count);
      }
      below = bound;
    }
    const { le, __name__: name = '', ...labels } = buckets[0]?.labels ?? {};
    const part = (suffix: string, points: Map<number, number>): Series => ({
      labels: { ...labels, __name__: name.replace(/bucket$/, suffix) },
      points: [...points].sort(([a]: Point, [b]: Point) => a - b),
    });
    return [part('sum', sums), part('count', counts)].filter((series) => !counted.has(series.labels.__name__));
  });
  return [...all.filter((series) => !isBucket(series)), ...implied];
}
