// Where a template goes by a value that says nothing: one that is missing or null, a word such as "unknown" that is
// taken for true or for a name, or text in place of another type. It is watched as it runs, since its text does not
// show what `.get` or a filter will read.
import { tryParseJson } from '../../../base/json.js';
import { isRecord, partsOf, toList } from '../../../base/values.js';
import { toBoolean } from '../../../base/yaml/scalars.js';
import type { Part } from '../types.js';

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
  isAnyText?: boolean;
}

interface Watch {
  guesses: Set<Guess>;
  /** The latest value to be read that says nothing. It becomes a guess once it is used. */
  blank: Guess | null;
  /** The value that was read last, if it is text or says nothing. */
  latest: Guess | null;
  /** Where each value was last read. */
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
const CLAUSE_END = /[.,;:!?](?:\s|$)|\s[-(]|\s?[–—]/;
/** The whole text or its first clause, so that `unknown-sender` and `No space left` are values like any other. */
const UNCLEAR = new RegExp(`^(?:${HEDGES})(?:$|${CLAUSE_END.source})`, 'i');
/** A field of such a name is a yes or no, whatever else the pipeline does with it. */
const QUESTION = /^(?:is|has|can|should|will|needs|safe_to|safeTo)[_A-Z]|(?:^|_)safe$/;

const isNothing = (value: unknown): value is null | undefined => value === undefined || value === null;
const isUnclear = (value: unknown): value is string => typeof value === 'string' && UNCLEAR.test(value.trim());
const isQuestion = ({ keys }: Guess): boolean => QUESTION.test(String(keys.at(-1)));
const isPlaceholder = (value: unknown): boolean => typeof value === 'string' && PLACEHOLDER.test(value);

/** The same for "High" and "high", for "yes" and true, and for "3" and 3. */
function meaningOf(value: unknown): unknown {
  if (typeof value !== 'string') return typeof value === 'number' ? String(value) : value;
  return toBoolean(value.trim()) ?? value.trim().toLowerCase();
}

/** Whether the value is the word in another spelling, begins with it as "High, it holds data" does, or holds it. */
function says(value: unknown, word: unknown): boolean {
  if (isNothing(word)) return false;
  const said = typeof value === 'string' ? [value, value.trim().split(CLAUSE_END, 1)[0]] : toList(value);
  return (isRecord(value) ? Object.values(value) : said).some((each) => meaningOf(each) === meaningOf(word));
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
  if (!isNothing(value)) watch.reads.set(value, read);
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

/** A value that spells neither yes nor no, where one of them is due. `noteTruth` sees to an unclear word. */
export function noteUnspelled(value: unknown): void {
  if (!watch || isUnclear(value) || (typeof value !== 'string' && !isRecord(value))) return;
  const read = watch.reads.get(value) ?? watch.latest;
  if (!read || isNothing(read.value)) return;
  const isAnyText = !isQuestion(read);
  if (isAnyText && (value === '' || isRecord(value))) return;
  watch.guesses.add((watch.blank = { ...read, due: 'clear yes or no', isTested: true, isAnyText }));
}

/** The value equals none of the candidates. It is a guess if it only says one of them in another way. */
export function noteUnequal(value: unknown, candidates: readonly unknown[]): void {
  if (!watch) return;
  const near = candidates.find((each) => says(value, each) || says(each, value));
  const { reads, latest } = watch;
  for (const side of near === undefined ? [] : [value, near, candidates]) {
    // A filter may have changed its case on the way.
    const read = reads.get(side) ?? (meaningOf(latest?.value) === meaningOf(side) ? latest : null);
    if (read) watch.guesses.add((watch.blank = { ...read, due: 'exact match', isTested: true }));
  }
}

/** One text of a request. Its values are arguments, unless the author wrote words around them, as in a message. */
export function watchRequestText(render: () => Part[]): Part[] {
  if (!watch) return render();
  const { guesses } = watch;
  const earlier = guesses.size;
  const parts = render();
  const printed = parts.filter(({ isData }) => isData).map(({ text }) => text);
  const written = parts.map(({ text, isData }) => (isData ? '_' : text)).join('');
  const isMessage = /\s/.test(written.trim());
  if (!isMessage) printed.forEach(noteArgument);
  // A message that tests a word and then prints it only asks whether there is one.
  for (const guess of isMessage ? [...guesses].slice(earlier) : []) {
    const isPrinted = guess.due === 'clear yes or no' && printed.includes(guess.value as string);
    if (isPrinted && !isQuestion(guess)) guesses.delete(guess);
  }
  return parts;
}

/** It may have been printed as JSON, or in another case. */
function noteArgument(printed: string): void {
  if (!watch) return;
  const sent = new Set([printed, ...partsOf(tryParseJson(printed))].filter(isPlaceholder).map(meaningOf));
  if (sent.size === 0) return;
  for (const read of watch.placeholders) {
    const isSent = toList(read.value).some((each) => sent.has(meaningOf(each)));
    if (isSent) watch.guesses.add({ ...read, due: 'usable value', isTested: true });
  }
}

/** An author who would send one placeholder, as in `cause | default('unknown')`, would send any. */
export function noteMeant(fallback: unknown): void {
  if (watch?.latest && isPlaceholder(fallback)) watch.placeholders.delete(watch.latest);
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
