// Where a template goes by a value that says nothing: one that is missing or null, a word such as "unknown" that is
// taken for true, or text in place of another type. It is watched as it runs, since its text does not show what `.get`
// or a filter will read.
import { partsOf } from '../../../base/values.js';

export interface Guess {
  /** The last value on the way that was there, and the keys that were read from it. */
  holder: unknown;
  keys: unknown[];
  value: string | null | undefined;
  /** A filter such as `selectattr` left out the item that it belongs to. */
  isDropped?: true;
  /** It chose something, and was not only printed or replaced by `or`. */
  isTested?: true;
  /** What its text was taken for. */
  due?: 'clear yes or no' | 'number' | 'list';
}

interface Watch {
  guesses: Set<Guess>;
  /** The latest value to be read that says nothing. It becomes a guess once it is used. */
  blank: Guess | null;
  /** The value that was read last, if it is text or says nothing. */
  latest: Guess | null;
  /** Where each text was last read. */
  texts: Map<string, Guess>;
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
  watch = { guesses, blank: null, latest: null, texts: new Map() };
  try {
    render();
  } finally {
    watch = null;
  }
  return [...guesses];
}

export function noteRead(holder: unknown, key: unknown, value: unknown): unknown {
  if (!watch) return value;
  watch.latest = null;
  if (!isNothing(value) && typeof value !== 'string') return value;
  const outer = isNothing(holder) && watch.blank?.value === holder ? watch.blank : null;
  watch.latest = outer ? { holder: outer.holder, keys: [...outer.keys, key], value } : { holder, keys: [key], value };
  if (typeof value === 'string') watch.texts.set(value, watch.latest);
  if (isNothing(value) || isUnclear(value)) watch.blank = watch.latest;
  return value;
}

/** Any use of a missing value or of null is a guess. */
export function noteUse(value: unknown, isTest: boolean): void {
  if (!watch?.blank || !isNothing(value) || watch.blank.value !== value) return;
  if (isTest) watch.blank.isTested = true;
  watch.guesses.add(watch.blank);
}

/** An unclear word is one only where its truth is asked. A filter may have changed its case on the way. */
export function noteTruth(value: unknown): void {
  if (typeof watch?.blank?.value === 'string' && isUnclear(value)) noteTextAs('clear yes or no', watch.blank.value);
}

/** As a number, "three" is 0. As a list, "cart" is four letters. Text that a filter made is from the last to be read. */
export function noteTextAs(due: NonNullable<Guess['due']>, value: unknown): void {
  if (!watch || typeof value !== 'string') return;
  const read = watch.texts.get(value) ?? watch.latest;
  if (typeof read?.value === 'string') watch.guesses.add((watch.blank = Object.assign(read, { due, isTested: true })));
}

/** The author has said what stands for this value. */
export function noteDefault(value: unknown): void {
  if (watch?.blank && watch.blank.value === value) watch.blank = null;
}

/** The author asked whether the value is null, and it is. */
export function noteNullFound(): void {
  if (watch?.blank?.value !== null || watch.latest !== watch.blank) return;
  watch.guesses.delete(watch.blank);
  watch.blank = null;
}

export function noteDropped(item: unknown): void {
  if (watch?.blank && partsOf(item).includes(watch.blank.holder)) watch.blank.isDropped = true;
}
