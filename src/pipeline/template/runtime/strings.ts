// Python's text operations. They count code points, where JavaScript's count UTF-16 units.
import { checkChars, checkItems, fail, ITEM_COST, spend, spendReading } from './run.js';

/** For use inside a character class. */
export const SPACES = String.raw`\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000`;
const LINE_ENDS = String.raw`\n-\r\x1c-\x1e\x85\u2028\u2029`;
const SPACE = new RegExp(`[${SPACES}]`);
const WORD = new RegExp(`[^${SPACES}]+`, 'g');
const LINE = new RegExp(`(?!$)([^${LINE_ENDS}]*)(?:\\r\\n|[${LINE_ENDS}]|$)`, 'g');
const SURROGATE = /[\ud800-\udfff]/;

/** How many UTF-16 units the character at `at` takes. */
function widthAt(text: string, at: number): number {
  return (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
}

export function countChars(text: string): number {
  spendReading(text);
  if (!SURROGATE.test(text)) return text.length;
  spend(text.length >> 1);
  let count = 0;
  for (let at = 0; at < text.length; at += widthAt(text, at)) count++;
  return count;
}

/** Neither bound may be negative. */
export function sliceChars(text: string, start: number, end = Infinity): string {
  const skip = (at: number, chars: number): number => {
    for (; chars > 0 && at < text.length; chars--) at += widthAt(text, at);
    return at;
  };
  const from = skip(0, start);
  const to = skip(from, end - start);
  spend(to);
  return text.slice(from, to);
}

export function charsOf(text: string): string[] {
  checkItems(text.length);
  spend(text.length);
  return Array.from(text);
}

export function reverseChars(text: string): string {
  return charsOf(text).reverse().join('');
}

export function compareText(a: string, b: string): number {
  spendReading(a.length < b.length ? a : b);
  let at = 0;
  while (at < a.length && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

export function repeat(text: string, times: number): string {
  if (times <= 0 || !text) return '';
  checkChars(text.length * times);
  spend(text.length * times);
  return text.repeat(times);
}

export function join(texts: string[], separator: string): string {
  checkChars(texts.reduce((chars, text) => chars + text.length + separator.length, -separator.length));
  return texts.join(separator);
}

export function strip(text: string, unwanted: string | null = null, side: 'start' | 'end' | 'both' = 'both'): string {
  const chars = unwanted === null ? null : new Set(charsOf(unwanted));
  const isUnwanted = (char: string): boolean => chars?.has(char) ?? SPACE.test(char);
  let [start, end] = [0, text.length];
  for (let next; side !== 'end' && start < end; start = next) {
    next = start + widthAt(text, start);
    if (!isUnwanted(text.slice(start, next))) break;
  }
  for (let next; side !== 'start' && start < end; end = next) {
    next = end - widthAt(text, end - 2);
    if (!isUnwanted(text.slice(next, end))) break;
  }
  spend(text.length - (end - start));
  return text.slice(start, end);
}

/** Splits at most `limit` times, or everywhere if that is negative. A null separator is any run of spaces. */
export function split(text: string, separator: string | null, limit: number): string[] {
  if (separator === '') fail('the separator is empty');
  const pieces: string[] = [];
  if (separator === null) {
    for (const word of text.matchAll(WORD)) {
      if (pieces.length === limit) return [...pieces, text.slice(word.index)];
      addPiece(pieces, word[0]);
    }
    return pieces;
  }
  let start = 0;
  for (let end; pieces.length !== limit && (end = text.indexOf(separator, start)) !== -1;) {
    addPiece(pieces, text.slice(start, end));
    start = end + separator.length;
  }
  return [...pieces, text.slice(start)];
}

export function splitFromEnd(text: string, separator: string | null, limit: number): string[] {
  return split(reverseChars(text), separator && reverseChars(separator), limit)
    .map(reverseChars)
    .reverse();
}

export function splitLines(text: string, keepEnds = false): string[] {
  const lines: string[] = [];
  for (const [whole, line = ''] of text.matchAll(LINE)) addPiece(lines, keepEnds ? whole : line);
  return lines;
}

function addPiece(pieces: string[], piece: string): void {
  checkItems(pieces.push(piece));
  spend(ITEM_COST);
}

export function replace(text: string, old: string, replacement: string, limit: number): string {
  if (old) return join(split(text, old, limit), replacement);
  // Empty text is found at both ends and between characters.
  const pieces = ['', ...charsOf(text), ''];
  const rest = limit < 0 ? [] : pieces.splice(limit + 1);
  return join(pieces, replacement) + rest.join('');
}

/** `before` says how much of the padding goes in front. */
export function pad(text: string, width: number, fill: string, before: (padding: number) => number): string {
  if (countChars(fill) !== 1) fail('the fill must be one character');
  const padding = Math.max(0, width - countChars(text));
  return repeat(fill, before(padding)) + text + repeat(fill, padding - before(padding));
}

export function center(text: string, width: number, fill = ' '): string {
  return pad(text, width, fill, (padding) => (width % 2 === 1 ? Math.ceil(padding / 2) : Math.floor(padding / 2)));
}

export function capitalize(text: string): string {
  const [first = ''] = text;
  return titleCase(first) + text.toLowerCase().slice(first.toLowerCase().length);
}

/** JavaScript has no title case. It differs from upper case for ligatures, digraphs and Georgian. */
function titleCase(char: string): string {
  if (/[\u10d0-\u10ff]/.test(char)) return char;
  const digraph = ['ǅ', 'ǈ', 'ǋ', 'ǲ'].find((title) => title.toLowerCase() === char.toLowerCase());
  return digraph ?? char.toUpperCase().replace(/(?<=\p{Lu}).+/u, (rest) => rest.toLowerCase());
}

export function isLower(text: string): boolean {
  return /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text);
}

export function isUpper(text: string): boolean {
  return /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text);
}
