// What is kept of an agent's tool calls. There is no end to what a tool may print, or to how often it is called.
import { parseJson } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import type { Masker } from '../../base/masker.js';
import { messageOf, plural } from '../../base/text.js';
import type { ToolCall } from '../executor.js';

// More than fits is masked, since masking may shorten the text. Its end is then dropped: it may hold half a secret.
const MASKED_AHEAD = 4;
const UNSAFE_END_CHARS = 4096;
const CUT_NOTE = /\n\[cut to fit: these are the first \d+ of (\d+) characters\.[^\]]*\]$/;
const CUT_NOTE_CHARS = 120;
/** Enough for an error's cause. */
const LEAST_CHARS = 256;
const LEAST_CALLS = 8;
const UNLISTED = '(other tools)';

/** The text masked, and cut to `room` characters with a note that says so. */
export function fit(text: string, room: number, masker: Masker): string {
  const head = text.slice(0, (room + UNSAFE_END_CHARS) * MASKED_AHEAD);
  const masked = masker.text(head);
  const isWhole = head.length === text.length;
  if (isWhole && masked.length <= room + CUT_NOTE_CHARS) return masked.toWellFormed();
  const end = isWhole ? room : Math.max(1, Math.min(room, masked.length - UNSAFE_END_CHARS));
  const kept = masked.slice(0, end).replace(/[\uD800-\uDBFF]$/, '');
  const length = CUT_NOTE.exec(text.slice(-CUT_NOTE_CHARS))?.[1] ?? text.length;
  const note = `[cut to fit: these are the first ${kept.length} of ${length} characters. Ask for less to see the rest.]`;
  // A slice would keep the whole text in memory.
  return structuredClone(`${kept.toWellFormed()}\n${note}`);
}

/** Masked tool calls, in about `room` characters. Once those are used each is cut short, and in the end only counted. */
export class ToolLog {
  /** The characters that it holds. */
  size = 0;
  private readonly kept: ToolCall[] = [];
  private readonly mostCalls: number;
  private unlisted = 0;
  private unlistedFailures = 0;

  constructor(
    private readonly masker: Masker,
    private readonly room: number = LIMITS.outsideToolCallsChars,
    private readonly longest: number = LIMITS.outsideToolResultChars,
  ) {
    this.mostCalls = Math.max(LEAST_CALLS, room / (2 * LEAST_CHARS));
  }

  get calls(): ToolCall[] {
    const { kept, unlisted, unlistedFailures } = this;
    if (unlisted === 0) return [...kept];
    const result = `${plural(unlisted, 'more call')} did not fit in the record`;
    return [...kept, { name: UNLISTED, input: null, result, is_error: unlistedFailures >= unlisted }];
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
    if (this.kept.length >= this.mostCalls) {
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
    if (call) Object.assign(call, { result: result && this.keep(result), is_error: isError });
    else if (isError) this.unlistedFailures++;
  }

  /** The oldest call of that tool which has no result. */
  open(name: string): ToolCall | undefined {
    const masked = fit(name, LEAST_CHARS, this.masker);
    return this.kept.find((call) => call.result === null && call.name === masked);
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
