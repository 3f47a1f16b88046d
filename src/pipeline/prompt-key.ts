// Tells one way of asking from another, so that marks earned by one prompt do not vouch for the next.
// Track records are stored under these keys: hashing anything else would start every one of them anew.
import { keyOf } from '../base/hash.js';
import { isRecord } from '../base/values.js';
import type { Reference } from './template/types.js';
import type { Entry, FanOut, Parallel, Step } from './types.js';
import { allEntries } from './walk.js';

export type ScoredEntry = Step | Parallel | FanOut;

/** `written` is a step's keys that shape its answer. The `vars` that they read count as part of them. */
export function hashPrompt(written: object, reads: readonly Reference[], vars: Record<string, unknown>): string {
  const names = new Set(reads.map(({ path: [name] }) => name));
  return keyOf(normalized([written, Object.fromEntries(Object.entries(vars).filter(([name]) => names.has(name)))]));
}

/** A group's is that of its join, and of each step in it that can have a score. */
export function promptKeyOf(entry: ScoredEntry): string {
  if (entry.kind === 'step') return entry.prompt_key;
  return keyOf([...allEntries([entry])].flatMap((each) => partOfScore(each, each === entry ? 1 : each.weight)));
}

function partOfScore(entry: Entry, weight: number): unknown[] {
  if (entry.kind === 'parallel' || entry.kind === 'fan_out') return [[entry.kind, entry.join, weight]];
  return isScoredStep(entry) ? [[entry.prompt_key, weight]] : [];
}

/** A step that can have a score. */
export function isScoredStep(entry: Entry): entry is Step {
  if (entry.kind !== 'step') return false;
  return (entry.executor !== 'http' && !entry.tool) || entry.expect !== null || entry.verifier !== null;
}

/** The order of keys, and white space at a text's ends, are a matter of layout. */
function normalized(value: unknown): unknown {
  if (typeof value === 'string') return value.trim();
  if (Array.isArray(value)) return value.map(normalized);
  if (!isRecord(value)) return value;
  const keys = Object.keys(value).filter((key) => value[key] !== undefined && value[key] !== null);
  return Object.fromEntries(keys.sort().map((key) => [key, normalized(value[key])]));
}
