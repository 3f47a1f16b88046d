// What happened to each owner's signals, each with a score for how much it looks like a fault.
import type { Labels } from '../../../../alerts/alert.js';
import { groupBy } from '../../../../base/values.js';
import { clockTime, figure } from '../figures.js';
import type { Meaning } from './meaning.js';
import { LONGEST_LEAD, type Period, type Shift, shiftsOf } from './movement.js';
import type { Signal } from './signals.js';
import { highest, lowest, quantile } from '../statistics.js';
import { flatMapInTurns } from './turns.js';

export interface Move {
  owner: string;
  kind: Exclude<Meaning, 'health'> | 'presence';
  score: number;
  /** By how much it got worse, in the metric's unit. */
  gain: number;
  describe(name: (labels: Labels) => string): string;
}

/** When it gets worse, and when better. What an owner uses is its own doing, and its traffic is mostly its callers'. */
const WEIGHTS: Record<Meaning, [worse: number, better: number]> = {
  usage: [1.5, 0.2],
  health: [1, 0],
  failures: [1, 0.05],
  latency: [1, 0.1],
  other: [0.4, 0.3],
  requests: [0.2, 0.2],
  traffic: [0.2, 0.2],
};
const PRESENCE_SCORES = { vanished: 5, restarted: 2, appeared: 1 };
const MAY_BE_IDLE = 0.1;
const LEAST_RELIANCE = 0.3;
const MISSED_SCRAPES = 3;
const FORMS = { level: '', rate: 'rate of ', mean: 'mean of ', 'failed share': 'failed share of ' };

export async function movesOf(signals: readonly Signal[], period: Period): Promise<Move[]> {
  const metrics = groupBy(signals, ({ metric, form }) => `${form} ${metric}`);
  const shifts = await flatMapInTurns(metrics.values(), (peers) => shiftsOf(peers, period));
  const reliance = relianceOf(shifts);
  const moves = shifts.map(({ signal, before, after, isWorse, size }): Move => {
    const { owner, metric, labels, form, meaning } = signal;
    const kind = meaning === 'health' ? 'failures' : meaning;
    let score = size * WEIGHTS[meaning][isWorse ? 0 : 1];
    if (kind === 'latency' || kind === 'failures') score *= reliance.get(owner) ?? 1;
    // As a client, an owner measures how long others take.
    if (kind === 'latency' && /client|outbound|upstream/.test(metric)) score /= 2;
    const describe: Move['describe'] = (name) => {
      const what = name({ ...labels, __name__: form === 'mean' ? metric.replace(/_sum$/, '') : metric });
      return `${FORMS[form]}${what} ${after > before ? 'rose' : 'fell'} from ${figure(before)} to ${figure(after)}`;
    };
    return { owner, kind, score, gain: isWorse ? Math.abs(after - before) : 0, describe };
  });
  return [...moves, ...presenceMoves(signals, period, reliance)];
}

/** From 0 to 1 for each owner. With few requests, percentiles and shares are erratic and few users are hurt. */
function relianceOf(shifts: readonly Shift[]): Map<string, number> {
  const reliance = new Map<string, number>();
  const requests = shifts.filter(({ signal }) => signal.meaning === 'requests');
  for (const peers of groupBy(requests, ({ signal }) => signal.metric).values()) {
    const volumes = [...groupBy(peers, ({ signal }) => signal.owner)].map(([owner, own]) => ({
      owner,
      volume: own.reduce((sum, { before, after }) => sum + Math.max(before, after, 0), 0),
    }));
    const busy = quantile(volumes.map(({ volume }) => volume).filter(Boolean), 0.75) || Infinity;
    for (const { owner, volume } of busy === Infinity ? [] : volumes) {
      reliance.set(owner, Math.max(reliance.get(owner) ?? LEAST_RELIANCE, Math.min(1, Math.sqrt(volume / busy))));
    }
  }
  return reliance;
}

const firstSeen = ({ points }: Signal): number => points[0]?.[0] ?? Infinity;
const lastSeen = ({ points }: Signal): number => points.at(-1)?.[0] ?? -Infinity;

/** Owners whose series stopped, started or counted from zero again. */
function presenceMoves(all: readonly Signal[], { at, until }: Period, reliance: Map<string, number>): Move[] {
  // Means and shares have no value while there are no requests.
  const signals = all.filter(({ form, points }) => (form === 'level' || form === 'rate') && points.length > 0);
  const owners = groupBy(signals, ({ owner }) => owner);
  // When the series of all owners stop together, it is the scraping that stopped.
  const newest = owners.size > 1 ? highest(signals.map(lastSeen)) : until;
  const oldest = lowest(signals.map(firstSeen));
  const isNear = (time: number): boolean => time > at - LONGEST_LEAD;

  return [...owners].flatMap(([owner, own]) => {
    const steady = own.filter((signal) => isSteady(signal) && isNear(lastSeen(signal)));
    const stopped = steady.filter((signal) => newest - lastSeen(signal) > MISSED_SCRAPES * signal.step);
    const resets = own.flatMap((signal) => signal.resets).filter(isNear);
    const started = lowest(own.map(firstSeen));
    const move = (shownBy: Signal[], score: number, text: string): Move[] => {
      const weight = (reliance.get(owner) ?? 1) * (shownBy.every(needsRequests) ? MAY_BE_IDLE : 1);
      return [{ owner, kind: 'presence', score: score * weight, gain: 0, describe: () => text }];
    };
    if (stopped.length > 0) {
      const share = stopped.length / own.filter((signal) => isNear(lastSeen(signal))).length;
      const which =
        share === 1 ? 'all its series' : [...new Set(stopped.map(({ metric }) => metric))].slice(0, 3).join(', ');
      const text = `${which} stopped at ${clockTime(highest(stopped.map(lastSeen)))} UTC`;
      return move(stopped, PRESENCE_SCORES.vanished * share ** 2, text);
    }
    if (resets.length > 0) {
      return move(
        own,
        PRESENCE_SCORES.restarted,
        `its counters were reset at ${clockTime(highest(resets))} UTC, as by a restart`,
      );
    }
    const isNew = isNear(started) && own.every(({ step }) => started - oldest > MISSED_SCRAPES * step);
    return isNew ? move(own, PRESENCE_SCORES.appeared, `its series first appeared at ${clockTime(started)} UTC`) : [];
  });
}

/** A series that comes and goes says nothing by going. */
function isSteady(signal: Signal): boolean {
  const expected = (lastSeen(signal) - firstSeen(signal)) / signal.step;
  return expected >= 2 * MISSED_SCRAPES && signal.points.length >= 0.9 * expected;
}

/** A gauge worked out from requests also stops and starts when its owner is merely not called. */
function needsRequests({ form, meaning }: Signal): boolean {
  return form === 'level' && ['latency', 'health', 'failures', 'requests'].includes(meaning);
}
