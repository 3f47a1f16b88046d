import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { BACKSLASH, COMMA, JsonCount, QUOTE, TOO_MANY_VALUES } from './json-count.js';
import { LIMITS } from './limits.js';
import { SLICE_LENGTH } from './slices.js';
import { mapValues } from './values.js';

/** Texts come in so many inner forms that V8 would look `charCodeAt` up anew for each character. */
const codeAt = (text: string, at: number): number => String.prototype.charCodeAt.call(text, at);

/** `JSON.parse`, which also throws on text deep enough to overflow the stack or dense enough to fill the heap. */
export function parseJson(text: string): unknown {
  measure(text);
  return JSON.parse(text);
}

/** The same, but the event loop turns between the slices of a long list that is a field of the outermost object. */
export async function parseJsonInSlices(text: string): Promise<unknown> {
  const cuts = measure(text);
  const [start, end] = [cuts[0], cuts.at(-1)];
  if (start === undefined || end === undefined) return JSON.parse(text);
  try {
    const items: unknown[] = [];
    for (let at = 1; at < cuts.length; at++) {
      await setImmediate();
      // With one more item, a slice that is empty after a stray comma is no valid list.
      const slice = JSON.parse(`[${text.slice((cuts[at - 1] as number) + 1, cuts[at])},0]`) as unknown[];
      items.push(...slice.slice(0, -1));
    }
    const standIn = randomUUID();
    const rest = JSON.parse(`${text.slice(0, start)}["${standIn}"]${text.slice(end + 1)}`) as Record<string, unknown>;
    return mapValues(rest, (value) => (Array.isArray(value) && value[0] === standIn ? items : value));
  } catch {
    // Only the whole text's error says where the fault is.
    return JSON.parse(text);
  }
}

/** Throws past the limits. Gives the places of the first such long list's brackets, and of the commas between its slices. */
function measure(text: string): number[] {
  const count = new JsonCount();
  let isObject = false;
  let items = 0;
  let cuts: number[] = [];
  let longList: number[] | undefined;
  for (let at = 0, { length } = text; at < length; at++) {
    const char = codeAt(text, at);
    const { depth } = count;
    if (char === QUOTE) at = endOfString(text, at);
    else if (!count.add(char)) throw new SyntaxError(`it ${TOO_MANY_VALUES}`);
    else if (count.depth > depth) {
      if (count.depth > LIMITS.jsonDepth)
        throw new SyntaxError(`it is nested more than ${LIMITS.jsonDepth} levels deep`);
      if (depth === 0) isObject = text[at] === '{';
      else if (depth === 1) [cuts, items] = [[at], 0];
    } else if (depth === 2) {
      if (char === COMMA && ++items % SLICE_LENGTH === 0) cuts.push(at);
      const endsLong = count.depth < depth && isObject && cuts.length > 1;
      if (endsLong && text[cuts[0] as number] === '[' && text[at] === ']') longList ??= [...cuts, at];
    }
  }
  return longList ?? [];
}

/** Undefined for text that `parseJson` rejects. */
export function tryParseJson(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** A key such as `id`, `run_id` or `eventIds`, with its integer or its list of them. In a string its quote would be escaped. */
const IDS = /(?:["_.-](?:id|ID)|Id|[a-z]ID)s?"\s*:\s*(?:-?\d+(?=\s*[,}])|\[[-\d\s,]*\])/g;

/** JSON text with each id in quotes that parsing would round, since a rounded id names something else. */
export function withExactIds(json: string): string {
  const exact = (digits: string): string => (Number.isSafeInteger(Number(digits)) ? digits : `"${digits}"`);
  return json.replace(IDS, (field) => field.replace(/-?\d+/g, exact));
}

/** Where the JSON string that opens at `start` closes, or the end of the text if it never does. */
export function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let escapes = 0;
    while (codeAt(text, at - escapes - 1) === BACKSLASH) escapes++;
    if (escapes % 2 === 0) return at;
  }
  return text.length;
}
