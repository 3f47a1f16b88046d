import { isMasked } from '../base/masker.js';
import { sortedBy } from '../base/slices.js';
import type { Alert } from './alert.js';

/** Most severe first; a rank is an index into this list. */
export const SEVERITIES = ['critical', 'error', 'warning', 'info'] as const;
type Severity = (typeof SEVERITIES)[number];

const ALIASES: Record<Severity, string> = {
  critical: 'critical crit page fatal emergency emerg disaster blocker urgent p0 p1 sev0 sev1 s0 s1',
  error: 'error err high major severe p2 sev2 s2',
  warning: 'warning warn medium moderate average minor ticket p3 sev3 s3',
  info: 'info information informational notice low none debug ok p4 p5 sev4 sev5 s4 s5',
};

const RANKS = new Map(
  SEVERITIES.flatMap((severity, rank) => ALIASES[severity].split(' ').map((alias) => [alias, rank] as const)),
);
export const CRITICAL = SEVERITIES.indexOf('critical');
const UNKNOWN_RANK = SEVERITIES.indexOf('warning');

/** 0 is the most severe. A severity that `redact` hides counts as critical, since it might be. */
export function severityRank(severity: string = ''): number {
  return knownRank(severity) ?? (isMasked(severity) ? CRITICAL : UNKNOWN_RANK);
}

export function knownRank(severity: string): number | undefined {
  return RANKS.get(severity) ?? RANKS.get(severity.toLowerCase().replace(/[\s_-]/g, ''));
}

/** Above any time up to the year 9999. */
const RANK_WEIGHT = 1e15;

/** A copy with the most severe first, then the earliest. */
export function mostSevereFirst<Item extends Alert | { alert: Alert }>(items: readonly Item[]): Item[] {
  return sortedBy(items, (item: Alert | { alert: Alert }) => {
    const { labels, starts_at } = 'alert' in item ? item.alert : item;
    return severityRank(labels.severity) * RANK_WEIGHT + Date.parse(starts_at);
  });
}
