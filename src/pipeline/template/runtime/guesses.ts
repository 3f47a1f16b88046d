// Where a template goes by a value that says nothing: one that is missing or null, a word such as "unknown" that is
// taken for true or for a name, or text in place of another type. It is watched as it runs, since its text does not
// show what `.get` or a filter will read.
import { tryParseJson } from '../../../base/json.js';
import { partsOf, toList } from '../../../base/values.js';
import { toBoolean } from '../../../base/yaml/scalars.js';

export interface Guess {
  /** The last value on the way that was there, and the keys that were read from it. */
  holder: unknown;
  keys: unknown[];
  value: unknown;
  /** A filter such as `selectattr` left out the item that it belongs to. */
  isDropped?: true;
  /** It chose something, and was not only printed or replaced by `or`. */
  isTested?: true;
  /** What it was taken for. */
  due?: 'clear yes or no' | 'number' | 'list' | 'usable value' | 'exact match' | 'checked finding';
  /** It is text that was taken for true, which is no guess if the author only asked whether there is any. */
  isAnyText?: true;
}

interface Watch {
  guesses: Set<Guess>;
  /** The latest value to be read that says nothing. It becomes a guess once it is used. */
  blank: Guess | null;
  /** The value that was read last, if it is text or says nothing. */
  latest: Guess | null;
  /** Where each text, number and boolean was last read. */
  reads: Map<unknown, Guess>;
  /** The reads that gave a placeholder, or a list that may hold one. */
  placeholders: Set<Guess>;
  unchecked: ReadonlySet<unknown>;
}

const PLACEHOLDERS = [
  'unknown|unclear|unsure|uncertain|undetermined|undecided|inconclusive|unavailable|undefined|tbd',
  'n/?a|none|null|nil|-+|\\?+',
  "(?:not|cannot|can't|(?:i )?(?:do not|don't)) \\w+|no idea",
].join('|');
const HEDGES = `${PLACEHOLDERS}|(?:maybe|perhaps|possibly|probably|likely|unlikely)(?: not)?|no|false`;
const PLACEHOLDER = new RegExp(`^\\s*(?:${PLACEHOLDERS})\\.?\\s*$`, 'i');
/** The whole text or its first clause, so that `unknown-sender` and `No space left` are values like any other. */
const UNCLEAR = new RegExp(`^(?:${HEDGES})(?:$|[.,;:!?](?:\\s|$)|\\s[-(]|\\s?[–—])`, 'i');

const isNothing = (value: unknown): value is null | undefined => value === undefined || value === null;
const isUnclear = (value: unknown): value is string => typeof value === 'string' && UNCLEAR.test(value.trim());
const isPlaceholder = (value: unknown): boolean => typeof value === 'string' && PLACEHOLDER.test(value);

/** The same for "High" and "high", for "yes" and true, and for "3" and 3. */
function meaningOf(value: unknown): unknown {
  if (typeof value !== 'string') return typeof value === 'number' ? String(value) : value;
  return toBoolean(value.trim()) ?? value.trim().toLowerCase();
}

let watch: Watch | null = null;

/** The guesses that are made while `render` runs. To read any field of the `unchecked` is one. */
export function guessesIn(unchecked: ReadonlySet<unknown>, render: () => unknown): Guess[] {
  const guesses = new Set<Guess>();
  watch = { guesses, blank: null, latest: null, reads: new Map(), placeholders: new Set(), unchecked };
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
  const outer = isNothing(holder) && watch.blank?.value === holder ? watch.blank : null;
  const read = outer ? { holder: outer.holder, keys: [...outer.keys, key], value } : { holder, keys: [key], value };
  if (isPlaceholder(value) || Array.isArray(value)) watch.placeholders.add(read);
  if (isNothing(value) || typeof value === 'string') watch.latest = read;
  if (!isNothing(value) && typeof value !== 'object') watch.reads.set(value, read);
  if (isNothing(value) || isUnclear(value)) watch.blank = read;
  if (watch.unchecked.has(holder))
    watch.guesses.add((watch.blank = { ...read, due: 'checked finding', isTested: true }));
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
  const read = watch.reads.get(value) ?? watch.latest;
  if (typeof read?.value === 'string') watch.guesses.add((watch.blank = Object.assign(read, { due, isTested: true })));
}

/** Text that spells neither yes nor no, where one of them is due. `noteTruth` sees to an unclear word. */
export function noteAnyText(text: string): void {
  if (!watch || text === '' || isUnclear(text)) return;
  const read = watch.reads.get(text) ?? watch.latest;
  if (typeof read?.value !== 'string') return;
  watch.guesses.add((watch.blank = { ...read, due: 'clear yes or no', isTested: true, isAnyText: true }));
}

/** The value equals none of the candidates. It is a guess if it only spells one of them in another way. */
export function noteUnequal(value: unknown, candidates: readonly unknown[]): void {
  if (!watch) return;
  const near = candidates.find((each) => meaningOf(each) === meaningOf(value));
  for (const side of near === undefined ? [] : [value, near]) {
    const read = watch.reads.get(side);
    if (read) watch.guesses.add((watch.blank = { ...read, due: 'exact match', isTested: true }));
  }
}

/** What a `{{ }}` printed as a name or an argument, perhaps as JSON or in another case. */
export function noteArgument(printed: string): void {
  if (!watch) return;
  const sent = new Set([printed, ...partsOf(tryParseJson(printed))].filter(isPlaceholder).map(meaningOf));
  if (sent.size === 0) return;
  for (const read of watch.placeholders) {
    const isSent = toList(read.value).some((each) => sent.has(meaningOf(each)));
    if (isSent) watch.guesses.add({ ...read, due: 'usable value', isTested: true });
  }
}

/** A placeholder that the author would send too, as in `cause | default('unknown')`. */
export function noteMeant(fallback: unknown): void {
  if (watch?.latest && meaningOf(watch.latest.value) === meaningOf(fallback)) watch.placeholders.delete(watch.latest);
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
