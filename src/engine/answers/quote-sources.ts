// Where a quote may come from, and which of those places count as a tool's word.
import type { Masker } from '../../base/masker.js';
import { mapStrings } from '../../base/values.js';
import { PROMPT } from '../evidence.js';
import type { ToolCall } from '../executor.js';
import type { EarlierIncident } from '../history.js';
import type { StepResult } from '../result.js';
import { isTrivial, squeezed, standsIn } from './quote-text.js';
import { partsOf } from './tool-log.js';

const SHORTEST_ECHO_CHARS = 4;
const LEAST_OVERLAP_CHARS = 8;

export interface Evidence {
  /** The task alone. What is added for a second try repeats the model's own words. */
  prompt: string;
  /** Of this attempt. */
  toolCalls: readonly ToolCall[];
  /** The step itself, with its earlier attempts, and the steps that it can read. */
  records: readonly StepResult[];
  /** The prompt may hold it, but it shows nothing about this incident. */
  history?: readonly EarlierIncident[] | undefined;
}

/** Tools that worked come first, so that a line which is also in the prompt is credited to its tool. */
export function sourcesOf({ prompt, toolCalls, records, history }: Evidence, masker: Masker): Source[] {
  const ofCall = ({ name, input, result, is_error }: ToolCall): Source =>
    new Source(is_error ? `${name} (failed)` : name, !is_error, () => partsOf(masker.text(result ?? '')), input);
  const sources = toolCalls.map(ofCall);
  for (const { executor, tool_calls: calls = [], output, quotes = [] } of records) {
    sources.push(...calls.map(ofCall));
    const [call] = calls;
    // Templates print a tool step's fields, which its text need not spell the same way.
    if (executor === 'tool' && call && output) {
      const { confidence, ...data } = output;
      sources.push(new Source(call.name, true, () => [JSON.stringify(data)], call.input));
    }
    // They were checked against the whole of a result, of which the record may hold less.
    for (const { text, source } of quotes) {
      if (calls.some(({ name }) => name === source)) sources.push(new Source(source, true, () => [text]));
    }
  }
  const remembered = history?.map(({ verdict, cause }) => [verdict, cause]);
  sources.push(new Source(PROMPT, false, () => [masker.text(prompt)], remembered));
  return sources.sort((a, b) => Number(b.isTool) - Number(a.isTool));
}

/** A text that is squeezed only if a quote gets as far as it. */
class Source {
  private parts: string[] | undefined;

  constructor(
    readonly name: string,
    readonly isTool: boolean,
    private readonly read: () => string[],
    private readonly input?: unknown,
  ) {}

  has(quote: string): boolean {
    this.parts ??= this.read().map(squeezed);
    return this.parts.some((part) => standsIn(quote, part));
  }

  /** A tool often repeats what it was asked, and a model could have it say anything that way. */
  echoes(quote: string): boolean {
    const asked: string[] = [];
    mapStrings(this.input, (text) => (asked.push(squeezed(text)), text));
    let rest = quote;
    for (const text of asked.filter(({ length }) => length >= SHORTEST_ECHO_CHARS)) rest = withoutOverlap(rest, text);
    // A figure is the tool's own, however long the query that stands before it.
    if (rest === quote || /[=:]-?\d/.test(rest)) return false;
    return isTrivial(rest) || rest.length < quote.length / 4;
  }
}

/** The quote without `asked`, or without the part of it that the quote starts or ends in. */
function withoutOverlap(quote: string, asked: string): string {
  if (quote.includes(asked)) return quote.replaceAll(asked, '');
  if (asked.includes(quote)) return '';
  const start = quote.indexOf(asked.slice(0, LEAST_OVERLAP_CHARS));
  if (start !== -1 && asked.startsWith(quote.slice(start))) return quote.slice(0, start);
  const end = quote.lastIndexOf(asked.slice(-LEAST_OVERLAP_CHARS)) + LEAST_OVERLAP_CHARS;
  return end >= LEAST_OVERLAP_CHARS && asked.endsWith(quote.slice(0, end)) ? quote.slice(end) : quote;
}
