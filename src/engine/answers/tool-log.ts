// What is kept of an agent's tool calls. There is no end to what a tool may print, or to how often it is called.
import { parseJson } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import { unsafeToCut } from '../../base/lookalikes.js';
import type { Masker } from '../../base/masker.js';
import { messageOf, plural } from '../../base/text.js';
import type { Reply, ToolCall } from '../executor.js';
import { packResult } from './packed.js';

// More than fits is masked, since masking may shorten the text. The edge that was cut is then dropped: it may hold half a secret.
const MASKED_AHEAD = 2;
const UNSAFE_EDGE_CHARS = 4096;
const CUT_NOTE = /\n\[cut to fit: the middle of (\d+) characters is left out\. Ask for less to see it\.\]\n/;
const CUT_NOTE_CHARS = 120;
/** Enough for an error's cause. */
const LEAST_CHARS = 256;
const LEAST_CALLS = 8;
const UNLISTED = '(other tools)';

/** The text masked, and cut to `room` characters with a note that says so. A log's cause is often its last line, so both ends stay. */
export function fit(text: string, room: number, masker: Pick<Masker, 'text'>): string {
  const reach = (room + UNSAFE_EDGE_CHARS) * MASKED_AHEAD;
  const isWhole = text.length <= 2 * reach;
  const start = masker.text(isWhole ? text : text.slice(0, reach));
  if (isWhole && start.length <= room + CUT_NOTE_CHARS) return start.toWellFormed();
  const end = isWhole ? start : masker.text(text.slice(-reach));
  const keptOf = ({ length }: string): number =>
    Math.floor(Math.max(0, Math.min(room / 2, isWhole ? length : length - UNSAFE_EDGE_CHARS)));
  // Some results are masked only when they are shown, and half a credential would then no longer look like one.
  const [headEnd] = unsafeToCut(start, keptOf(start), LEAST_CHARS);
  const [, tailStart] = unsafeToCut(end, end.length - keptOf(end), UNSAFE_EDGE_CHARS);
  const head = start.slice(0, headEnd).replace(/[\uD800-\uDBFF]$/, '');
  const tail = end.slice(tailStart).replace(/^[\uDC00-\uDFFF]/, '');
  const length = CUT_NOTE.exec(text)?.[1] ?? text.length;
  const note = `[cut to fit: the middle of ${length} characters is left out. Ask for less to see it.]`;
  // A slice would keep the whole text in memory.
  return structuredClone(`${head}\n${note}\n${tail}`.toWellFormed());
}

/** Whether `fit` has cut it. */
export function wasCut(text: string): boolean {
  return CUT_NOTE.test(text);
}

/** What stands on either side of the note, if it was cut. */
export function partsOf(text: string): string[] {
  return text.split(CUT_NOTE).filter((_, at) => at % 2 === 0);
}

/** The calls, with their results cut to about that share of their length in all. Short ones stay whole. */
export function shareOf(calls: readonly ToolCall[], share: number, masker: Masker): ToolCall[] {
  const lengths = calls.map(({ result }) => result?.length ?? 0);
  const room = evenRoom(lengths, share * lengths.reduce((sum, length) => sum + length, 0));
  return calls.map((call) => ({ ...call, result: call.result && fit(call.result, room, masker) }));
}

/** How long each of these texts may be, for all to fit in `room`. What the short ones leave goes to the long ones. */
export function evenRoom(lengths: readonly number[], room: number): number {
  let left = lengths.length;
  for (const length of lengths.toSorted((a, b) => a - b)) {
    if (length * left > room) return room / left;
    room -= length;
    left--;
  }
  return Infinity;
}

/** In characters. */
interface LogLimits {
  room?: number;
  /** Of one input or result. */
  longest?: number;
  /** Of the results that are cut, and also held whole for `forQuotes`. */
  uncutRoom?: number | undefined;
  /** False where the run holds the results anyway, as a `tool` step's output. */
  packs?: boolean;
}

/** Masked tool calls, in about `room` characters. Once those are used each is cut short, and in the end only counted. */
export class ToolLog {
  /** The characters that it holds. */
  size = 0;
  private readonly uncut: ToolCall[] = [];
  private readonly kept: ToolCall[] = [];
  private readonly room: number;
  private readonly longest: number;
  private readonly packs: boolean;
  private uncutRoom: number;
  private unlisted = 0;
  private unlistedFailures = 0;

  constructor(
    private readonly masker: Masker,
    limits: LogLimits = {},
  ) {
    this.room = limits.room ?? LIMITS.outsideToolCallsChars;
    this.longest = limits.longest ?? LIMITS.outsideToolResultChars;
    this.packs = limits.packs ?? true;
    this.uncutRoom = limits.uncutRoom ?? LIMITS.outsideUncutChars;
  }

  get calls(): ToolCall[] {
    const { kept, unlisted, unlistedFailures } = this;
    if (unlisted === 0) return [...kept];
    const result = `${plural(unlisted, 'more call')} did not fit in the record`;
    return [...kept, { name: UNLISTED, input: null, result, is_error: unlistedFailures >= unlisted }];
  }

  /** The calls whose results it had to cut, whole and not masked. */
  get forQuotes(): Pick<Reply, 'uncutToolCalls'> {
    const { uncut } = this;
    const uncutToolCalls = (): ToolCall[] => uncut.map((call) => ({ ...call }));
    return uncut.length > 0 ? { uncutToolCalls } : {};
  }

  /** A finished call, perhaps from another log. */
  add({ name, input, result, is_error }: ToolCall): void {
    if (name !== UNLISTED) return this.end(this.begin(name, input), result, is_error);
    const count = Number.parseInt(result ?? '') || 1;
    this.unlisted += count;
    if (is_error) this.unlistedFailures += count;
  }

  /** Undefined if the call is only counted. */
  begin(name: string, input: unknown): ToolCall | undefined {
    if (this.kept.length >= Math.max(LEAST_CALLS, this.room / (2 * LEAST_CHARS))) {
      this.unlisted++;
      return undefined;
    }
    const call = {
      name: fit(name, LEAST_CHARS, this.masker),
      input: this.keepInput(input),
      result: null,
      is_error: false,
    };
    this.kept.push(call);
    return call;
  }

  end(call: ToolCall | undefined, result: string | null, isError: boolean): void {
    if (!call) {
      if (isError) this.unlistedFailures++;
      return;
    }
    const kept = result && this.keep(result);
    Object.assign(call, { result: kept, is_error: isError });
    if (this.packs) packResult(call);
    if (!kept || !result || result.length > this.uncutRoom || !wasCut(kept)) return;
    this.uncutRoom -= result.length;
    this.uncut.push(packResult({ name: call.name, input: call.input, result, is_error: isError }));
  }

  /** The oldest call of that tool which has no result. */
  open(name: string): ToolCall | undefined {
    const masked = fit(name, LEAST_CHARS, this.masker);
    return this.kept.find((call) => call.name === masked && call.result === null);
  }

  private keepInput(given: unknown): unknown {
    try {
      const input = this.masker.value(parseJson(JSON.stringify(given ?? null)));
      const text = typeof input === 'string' ? input : JSON.stringify(input);
      const kept = this.keep(text);
      return kept.length < text.length ? kept : input;
    } catch (error) {
      return `(not kept: ${this.masker.text(messageOf(error))})`;
    }
  }

  private keep(text: string): string {
    const kept = fit(text, Math.max(LEAST_CHARS, Math.min(this.room - this.size, this.longest)), this.masker);
    this.size += kept.length;
    return kept;
  }
}
