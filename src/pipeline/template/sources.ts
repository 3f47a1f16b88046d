// Templates as text, for shared steps, whose templates are rewritten to read what their parameters stand for.
import { lexBareExpression, lexTemplate, type Token } from './compile/lexer.js';
import { readString } from './compile/literals.js';
import { FREE } from './compile/scope.js';
import { compileExpression, compileTemplate } from './index.js';
import type { Reference } from './types.js';

export { closingText } from './compile/lexer.js';

export interface Span {
  start: number;
  end: number;
}

export interface Edit extends Span {
  text: string;
}

/** A variable where it is read. */
export interface Reading extends Reference {
  /** Where it ends after each part of its path. A part that stands outside brackets around it has none. */
  ends: number[];
  /** The `{{ }}` that holds it and its path, and nothing else. */
  tag: Span | null;
}

interface Scan {
  readings: Reading[];
  /** Every other word in its tags, which covers the names that it binds. */
  words: Set<string>;
  /** The names that it gives a value with `set`. */
  assigned: Token[];
}

/** Throws a TemplateSyntaxError. A bare source is an expression with no braces around it. */
export function scan(source: string, isBare: boolean = false): Scan {
  const { references } = (isBare ? compileExpression : compileTemplate)(source);
  const tokens = (isBare ? lexBareExpression : lexTemplate)(source);
  const byOffset = new Map(references.map((reference) => [reference.offset, reference]));
  const result: Scan = { readings: [], words: new Set(['loop']), assigned: [] };
  let isInTarget = false;
  for (const [at, token] of tokens.entries()) {
    if (token.value === '=' || token.value === '|' || token.type === 'block-end') isInTarget = false;
    if (token.type !== 'symbol') continue;
    const reference = byOffset.get(token.colno);
    if (reference) result.readings.push(readingAt(source, tokens, at, reference));
    else if (tokens[at - 1]?.value !== '.') {
      result.words.add(token.value);
      if (isInTarget) result.assigned.push(token);
    }
    isInTarget ||= token.value === 'set' && tokens[at - 1]?.type === 'block-start';
  }
  return result;
}

function readingAt(source: string, tokens: Token[], first: number, { path, offset }: Reference): Reading {
  const endOf = (at: number): number => (tokens[at]?.colno ?? 0) + (tokens[at]?.value.length ?? 0);
  const ends = [endOf(first)];
  let last = first;
  for (const key of path.slice(1)) {
    const [sign, word, closing] = tokens.slice(last + 1, last + 4);
    if (key !== (word?.type === 'string' ? readString(word) : word?.value)) break;
    if (sign?.value === '.') last += 2;
    else if (sign?.value === '[' && closing?.value === ']') last += 3;
    else break;
    ends.push(endOf(last));
  }
  const [before, after] = [tokens[first - 1], tokens[last + 1]];
  const isAlone = before?.type === 'variable-start' && after?.type === 'variable-end';
  const tag = isAlone ? { start: before.colno, end: after.colno + (source[after.colno] === '-' ? 3 : 2) } : null;
  return { path, offset, ends, tag };
}

/** The edits do not overlap. */
export function edited(source: string, unordered: readonly Edit[]): string {
  const edits = unordered.toSorted((a, b) => a.start - b.start);
  const pieces = edits.map(({ start, text }, index) => source.slice(edits[index - 1]?.end ?? 0, start) + text);
  return pieces.join('') + source.slice(edits.at(-1)?.end ?? 0);
}

/** The same source, fit to stand inside a template that may bind these names itself. */
export function pastBindings(source: string, names: ReadonlySet<string>): string {
  const hidden = scan(source).readings.filter(({ path: [name = ''] }) => names.has(name));
  return edited(
    source,
    hidden.map(({ offset, path: [name = ''], ends: [end = 0] }) => ({ start: offset, end, text: name + FREE })),
  );
}

/** Its texts, and what each of its `{{ }}` holds. Null if it has a `{% %}`. */
export function piecesOf(source: string): ({ text: string } | { code: string })[] | null {
  const tokens = lexTemplate(source);
  if (tokens.some(({ type }) => type === 'block-start')) return null;
  let start = 0;
  return tokens.flatMap<{ text: string } | { code: string }>(({ type, value, colno }, at) => {
    if (type === 'variable-start') start = tokens[at + 1]?.colno ?? 0;
    if (type === 'variable-end') return { code: source.slice(start, colno).trim() };
    return type === 'data' ? { text: value } : [];
  });
}

/** An expression for exactly this text. No search for tags or `${VAR}`s finds one in it. */
export function quoted(text: string): string {
  return JSON.stringify(text).replace(/[{}$]/g, (sign) => `\\x${sign.charCodeAt(0).toString(16)}`);
}
