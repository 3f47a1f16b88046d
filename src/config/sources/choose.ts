// Which entry of a kind of source serves which alerts.
import type { Labels } from '../../alerts/alert.js';
import { labelOf, type Matcher, matchesAll } from '../../alerts/matchers.js';
import { isMasked } from '../../base/masker.js';
import { SOURCE_KINDS } from '../../pipeline/tools/index.js';
import type { Sources } from './index.js';

/** The first entry of a kind that serves an alert with these labels. */
export function sourceFor<Entry extends { matchers: Matcher[] }>(
  entries: readonly Entry[],
  labels: Readonly<Labels>,
): Entry | undefined {
  // A redacted label could stand for any value, so no entry from there on is known to be the right one.
  const readsMasked = ({ matchers }: Entry): boolean => matchers.some(({ name }) => isMasked(labelOf(labels, name)));
  const entry = entries.find((each) => readsMasked(each) || matchesAll(each.matchers, labels));
  return entry && !readsMasked(entry) ? entry : undefined;
}

/** For a run's input: the kinds that serve any of its alerts. Where none does, nothing is stored. */
export function sourcesServing(sources: Sources, alerts: readonly { labels: Labels }[]): { sources?: string[] } {
  const kinds = SOURCE_KINDS.filter((kind) => {
    const entries: readonly { matchers: Matcher[] }[] = sources[kind];
    return entries.length > 0 && (alerts.length === 0 || alerts.some(({ labels }) => sourceFor(entries, labels)));
  });
  return kinds.length > 0 ? { sources: kinds } : {};
}
