// Python's text operations. They count code points, where JavaScript's count UTF-16 units.
import { checkChars, checkItems, fail, ITEM_COST, spend, spendReading } from './run.js';

/** For use inside a character class. */
export const SPACES = String.raw`\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000`;
const LINE_ENDS = String.raw`\n-\r\x1c-\x1e\x85\u2028\u2029`;
const SPACE = new RegExp(`[${SPACES}]`);
const WORD = new RegExp(`[^${SPACES}]+`, 'g');
const LINE = new RegExp(`(?!$)([^${LINE_ENDS}]*)(?:\\r\\n|[${LINE_ENDS}]|$)`, 'g');
const SURROGATE = /[\ud800-\udfff]/;

/** Something to index by character: the text itself, when that is safe. */
export function charsOf(text: string): string | string[] {
  spendReading(text);
  if (!SURROGATE.test(text)) return text;
  spend(text.length);
  return Array.from(text);
}

export function countChars(text: string): number {
  return charsOf(text).length;
}

export function sliceChars(text: string, start: number, end?: number): string {
  const chars = charsOf(text).slice(start, end);
  return typeof chars === 'string' ? chars : chars.join('');
}

export function reverseChars(text: string): string {
  return Array.from(text).reverse().join('');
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
  const chars = unwanted === null ? text : charsOf(text);
  const isUnwanted = (char = ''): boolean => unwanted?.includes(char) ?? SPACE.test(char);
  let [start, end] = [0, chars.length];
  while (side !== 'end' && start < end && isUnwanted(chars[start])) start++;
  while (side !== 'start' && start < end && isUnwanted(chars[end - 1])) end--;
  return typeof chars === 'string' ? chars.slice(start, end) : chars.slice(start, end).join('');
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
  spend(text.length);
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
  const pieces = ['', ...Array.from(text), ''];
  return join(
    limit < 0 ? pieces : [...pieces.slice(0, limit), pieces.slice(limit).join('')].slice(0, pieces.length),
    replacement,
  );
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
