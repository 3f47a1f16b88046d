// How far each signal of one metric moved when the alert began, judged against its own past and its peers'.
import { isInverse } from './meaning.js';
import type { Signal } from './signals.js';
import { mean, median, movingMeans, quantile } from '../statistics.js';
import { flatMapInTurns } from './turns.js';

/** Unix seconds. */
export interface Period {
  at: number;
  until: number;
}

export interface Shift {
  signal: Signal;
  before: number;
  after: number;
  /** Whether it went the way that trouble takes it. */
  isWorse: boolean;
  /** About the logarithm of the factor by which it changed, and near 0 if it often moves as much. */
  size: number;
}

interface Comparison {
  before: number;
  after: number;
  /** These two are on the scale of `scaleOf`. */
  change: number;
  swing: number;
  /** For how many seconds before the alert it had already been so. */
  age: number;
}

type Scale = (value: number) => number;

/** A rule's `for` and its `rate` window make an alert start after the fault, by up to this many seconds. */
export const LONGEST_LEAD = 900;
const LEADS = [0, 300, LONGEST_LEAD];
const RECENT_SECONDS = 180;
const FEWEST_BEFORE = 3;
/** A change of this many times the usual swing counts half. */
const HALF_SURE = 1.5;
const LEAST_SWING = 0.05;
/** So does a change that began this many seconds before the alert. */
const HALF_AGE = 600;
/** A share of failures that a healthy service may have. */
const FEW_FAILURES = 0.005;

export async function shiftsOf(peers: readonly Signal[], period: Period): Promise<Shift[]> {
  const levels = peers.map(({ points }) => Math.abs(median(points.map(([, value]) => value))));
  const typical = median(levels.filter((level) => level > 0)) || 0;
  const compared = await flatMapInTurns(peers, (signal) => [
    { signal, ways: comparisons(signal, period, scaleOf(signal, typical)) },
  ]);
  // A short history can be calm by chance, in a metric that is restless everywhere else.
  const swings = compared.flatMap(({ ways }) => ways[0]?.swing ?? []);
  const peerSwing = median(swings) / 2;
  return compared.flatMap(({ signal, ways }) => {
    const shifts = ways.map(({ before, after, change, swing, age }): Shift => {
      const isWorse = change > 0 !== isInverse(signal.meaning, signal.metric, signal.labels);
      const surprise = Math.abs(change) / (Math.max(swing, peerSwing) + LEAST_SWING);
      const sureness = surprise ** 2 / (surprise ** 2 + HALF_SURE ** 2);
      return { signal, before, after, isWorse, size: (Math.abs(change) * sureness) / (1 + age / HALF_AGE) };
    });
    return shifts.sort((a, b) => b.size - a.size).slice(0, 1);
  });
}

/** One for each time at which the fault may have begun, if there are enough samples on both sides of it. */
function comparisons(signal: Signal, { at, until }: Period, scale: Scale): Comparison[] {
  const { points, step } = signal;
  const values = points.map(([, value]) => value);
  const countUpTo = (time: number): number => points.findLastIndex(([each]) => each <= time) + 1;
  // Asked just as the alert starts, there would be next to no samples after it.
  const onset = Math.min(at - step, until - Math.min(RECENT_SECONDS, (until - (points[0]?.[0] ?? until)) / 3));
  // Crashes and the like are counted now and then, so the last of them may be minutes old.
  const isSporadic = signal.meaning === 'failures' && signal.form !== 'level';

  return LEADS.flatMap((lead) => {
    const earlier = values.slice(0, countUpTo(onset - lead));
    const later = values.slice(countUpTo(isSporadic ? onset - lead : onset));
    if (later.length === 0 || earlier.length < (lead ? 3 : 1) * FEWEST_BEFORE) return [];
    const means = movingMeans(earlier, Math.max(1, Math.min(later.length, Math.floor(earlier.length / 4))));
    const before = median(means);
    const base = scale(before);
    const offset = (value: number): number => scale(value) - base;
    const after = mean(later);
    const offsets = later.map(offset);
    // The mean alone takes one spike for a lasting change, and the samples alone take the calm between bursts for one.
    const change = isSporadic ? offset(after) : median([0, offset(after), (mean(offsets) + median(offsets)) / 2]);
    const swing = quantile(
      means.map((value) => Math.abs(offset(value))),
      0.9,
    );
    const lastCalm = points.findLast(([time, value]) => time <= onset && offset(value) / change < 0.5);
    const age = Math.max(isSporadic ? lead : 0, onset - step - (lastCalm?.[0] ?? onset));
    return [{ before, after, change, swing, age }];
  });
}

/**
 * A logarithmic scale on which worse is higher. It flattens well below `typical`, the level of the signal's peers,
 * because near zero any change is a large factor.
 */
function scaleOf({ meaning, form, points }: Signal, typical: number): Scale {
  const peak = points.reduce((most, [, value]) => Math.max(most, Math.abs(value)), Number.EPSILON);
  // From 100% to 95% is a small factor, but five in a hundred now fail.
  if (meaning === 'health') return (value) => Math.log(1 - value / peak + FEW_FAILURES);
  const floor = form === 'failed share' ? FEW_FAILURES : Math.max(typical / 4, peak / 100);
  return (value) => Math.sign(value) * Math.log1p(Math.abs(value) / floor);
}
