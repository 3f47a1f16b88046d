import { LIMITS } from '../../../base/limits.js';
import { truncate } from '../../../base/text.js';
import { TemplateError } from '../errors.js';
import type { Part, RenderOptions } from '../types.js';
import { noteUse } from './guesses.js';

/** Work is counted in characters made. A list item or a turn of a loop counts as this many. */
export const ITEM_COST = 16;
const MAX_WORK = 8 * LIMITS.templateOutputChars;
const MAX_ITEMS = LIMITS.templateOutputChars / 8;

interface Rendering {
  strict: boolean;
  allowsTests: boolean;
  allowsMasks: boolean;
  /** How many conditions are being worked out, one inside another. */
  conditions: number;
  work: number;
  /** The expression being worked out, for error messages. */
  place: string;
  parts: Part[];
  chars: number;
  captureStarts: number[];
}

// Rendering never waits, so one variable can stand in for a parameter on every filter and operator.
// Outside a run, as when the lexer trims text, no work is counted.
let run: Rendering = { ...newRun({}), work: -Infinity };

function newRun({ strict = false, allowsTests = false, allowsMasks = false }: RenderOptions): Rendering {
  return {
    strict,
    allowsTests,
    allowsMasks,
    conditions: 0,
    work: 0,
    place: '',
    parts: [],
    chars: 0,
    captureStarts: [],
  };
}

export function inRun<T>(options: RenderOptions | undefined, work: (parts: Part[]) => T): T {
  const outer = run;
  run = newRun(options ?? {});
  try {
    return work(run.parts);
  } catch (error) {
    if (error instanceof RangeError) fail('a value is too large or nested too deeply');
    throw error;
  } finally {
    run = outer;
  }
}

export function enter(place: string): void {
  run.place = place;
}

export function inCondition<T>(work: () => T): T {
  run.conditions++;
  const value = work();
  run.conditions--;
  return value;
}

/** The value being worked out chooses what happens, or goes into a side effect. */
export function isDeciding(): boolean {
  return ((run.strict && !run.allowsTests) || run.conditions > 0) && !run.allowsMasks;
}

/** Messages name kinds of value and never quote one, since it may be a secret. */
export function fail(problem: string, kind: typeof TemplateError = TemplateError): never {
  throw new kind(run.place ? `${problem}, in {{ ${truncate(run.place, 200)} }}` : problem);
}

export function spend(work: number): void {
  run.work += work;
  if (run.work > MAX_WORK) fail('the template passes the limit on work: its loops or values are too large');
}

/** Reading text is far cheaper than making it. */
export function spendReading(text: string): void {
  spend(text.length >> 4);
}

export function checkChars(count: number): void {
  if (count > LIMITS.templateOutputChars) {
    fail(`the text would pass the limit of ${LIMITS.templateOutputChars} characters`);
  }
}

export function checkItems(count: number): void {
  if (count > MAX_ITEMS) fail(`the list would pass the limit of ${MAX_ITEMS} items`);
}

function isStrictHere(): boolean {
  return run.strict && !(run.allowsTests && run.conditions > 0);
}

/** For the left side of `or`, which says what stands in for it. */
export function tested(value: unknown, name: string): unknown {
  noteUse(value, run.conditions > 0);
  return run.allowsTests ? value : refuseMissing(value, name);
}

/** Under `strict`, refuses a missing value. */
export function defined(value: unknown, name: string): unknown {
  noteUse(value, true);
  return refuseMissing(value, name);
}

function refuseMissing(value: unknown, name: string): unknown {
  if (value === undefined && isStrictHere()) fail(`${name} is missing and has no default`);
  return value;
}

/** Under `strict`, also refuses null, which would turn into empty text or 0 as a missing value does. */
export function present(value: unknown, name: string): unknown {
  if (value === null && isStrictHere())
    fail(`${name} is null, which counts as missing; default(..., true) replaces null`);
  noteUse(value, run.conditions > 0);
  return refuseMissing(value, name);
}

/** What `.get` gives for an absent key. Its null is no default, and under `strict` must not pass for a value. */
export function absent(otherwise: unknown): unknown {
  return otherwise === null && isStrictHere() ? undefined : otherwise;
}

/** What `a if b` gives when b is false. The author left it out on purpose, so `strict` lets it by. */
export function omitted(): '' | undefined {
  return run.strict ? '' : undefined;
}

export type Marks = Pick<Part, 'isUrlEncoded' | 'isJson'>;

export function write(text: string, isData: boolean, marks: Marks | null): void {
  checkChars((run.chars += text.length));
  spend(ITEM_COST);
  run.parts.push(marks ? { text, isData, ...marks } : { text, isData });
}

export function startCapture(): void {
  run.captureStarts.push(run.parts.length);
}

/** Takes back what was written since the last `startCapture`. */
export function endCapture(): string {
  const text = joinParts(run.parts.splice(run.captureStarts.pop() ?? 0));
  run.chars -= text.length;
  return text;
}

export function joinParts(parts: Part[]): string {
  return parts.reduce((text, part) => text + part.text, '');
}
