// Where a template goes by a value that says nothing: one that is missing or null, or a word such as "unknown" that is
// taken for true. It is watched as it runs, since its text does not show what `.get` or a filter will read.
import { partsOf } from '../../../base/values.js';

export interface Guess {
  /** The last value on the way that was there, and the keys that were read from it. */
  holder: unknown;
  keys: unknown[];
  value: string | null | undefined;
  /** A filter such as `selectattr` left out the item that it belongs to. */
  isDropped?: true;
}

interface Watch {
  guesses: Set<Guess>;
  /** The latest value to be read that says nothing. It becomes a guess once it is used. */
  blank: Guess | null;
  /** No other value has been read since. */
  isFresh: boolean;
}

const HEDGES = [
  'unknown|unclear|unsure|uncertain|undetermined|undecided|inconclusive|unavailable|undefined|tbd',
  'n/?a|none|null|nil|-+|\\?+',
  '(?:maybe|perhaps|possibly|probably|likely|unlikely)(?: not)?',
  "(?:not|cannot|can't|(?:i )?(?:do not|don't)) \\w+|no idea|no|false",
].join('|');
/** The whole text or its first clause, so that `unknown-sender` and `No space left` are values like any other. */
const UNCLEAR = new RegExp(`^(?:${HEDGES})(?:$|[.,;:!?](?:\\s|$)|\\s[-(]|\\s?[–—])`, 'i');

const isNothing = (value: unknown): value is null | undefined => value === undefined || value === null;
const isUnclear = (value: unknown): value is string => typeof value === 'string' && UNCLEAR.test(value.trim());

let watch: Watch | null = null;

/** The guesses that are made while `render` runs. */
export function guessesIn(render: () => unknown): Guess[] {
  const guesses = new Set<Guess>();
  watch = { guesses, blank: null, isFresh: false };
  try {
    render();
  } finally {
    watch = null;
  }
  return [...guesses];
}

export function noteRead(holder: unknown, key: unknown, value: unknown): unknown {
  if (!watch) return value;
  watch.isFresh = false;
  if (!isNothing(value) && !isUnclear(value)) return value;
  const outer = isNothing(holder) && watch.blank?.value === holder ? watch.blank : null;
  watch.blank = outer ? { holder: outer.holder, keys: [...outer.keys, key], value } : { holder, keys: [key], value };
  watch.isFresh = true;
  return value;
}

/** Any use of a missing value or of null is a guess. */
export function noteUse(value: unknown): void {
  if (watch?.blank && isNothing(value) && watch.blank.value === value) watch.guesses.add(watch.blank);
}

/** An unclear word is one only where its truth is asked. A filter may have changed its case on the way. */
export function noteTruth(value: unknown): void {
  if (typeof watch?.blank?.value === 'string' && isUnclear(value)) watch.guesses.add(watch.blank);
}

/** The author has said what stands for this value. */
export function noteDefault(value: unknown): void {
  if (watch?.blank && watch.blank.value === value) watch.blank = null;
}

/** The author asked whether the value is null, and it is. */
export function noteNullFound(): void {
  if (watch?.blank?.value !== null || !watch.isFresh) return;
  watch.guesses.delete(watch.blank);
  watch.blank = null;
}

export function noteDropped(item: unknown): void {
  if (watch?.blank && partsOf(item).includes(watch.blank.holder)) watch.blank.isDropped = true;
}
