import type { Labels } from '../../alerts/alert.js';
import { type Matcher, matchesAll } from '../../alerts/matchers.js';

/** The first entry of a kind that serves an alert with these labels. */
export function sourceFor<Entry extends { matchers: Matcher[] }>(
  entries: readonly Entry[],
  labels: Readonly<Labels>,
): Entry | undefined {
  return entries.find(({ matchers }) => matchesAll(matchers, labels));
}
