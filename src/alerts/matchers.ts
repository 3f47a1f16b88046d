// Label matchers, with Alertmanager's syntax and meaning.
import { RE2JS } from 're2js';
import { LIMITS } from '../base/limits.js';
import { messageOf } from '../base/text.js';
import { own } from '../base/values.js';
import type { Labels } from './alert.js';

export interface Matcher {
  /** The label that it reads. */
  name: string;
  /** How it is written, for explanations. */
  text: string;
  /** Every value that passes, where those can be listed. */
  values?: ReadonlySet<string>;
  /** The regular expression that it tries, if it needs one. */
  pattern?: string | undefined;
  /** That expression's instructions, which it holds in memory. */
  regexSize?: number | undefined;
  test(labels: Readonly<Labels>): boolean;
}

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const HEAD = new RegExp(String.raw`\s*(${QUOTED}|[^\s{}!=~,\\"'\x60]+)\s*(=~|!~|!=|=)\s*`, 'ys');
const VALUE = new RegExp(String.raw`(?:(${QUOTED})\s*|([^",]*))(?:,|$)`, 'ys');
const CLASSIC_NAME = /^[a-z_:][\w:]*$/i;
const GO_ESCAPE = /(?:\\x[\da-fA-F]{2}|\\[0-3][0-7]{2})+|\\u[\da-fA-F]{4}|\\U[\da-fA-F]{8}|\\[^]/g;
const GO_ESCAPED = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', '"': '"', '\\': '\\' };
const PLAIN_ALTERNATIVES = /^[\w|:/ -]*$/;

/** Reads `a="b"`, or a list such as `{a="b", c=~"d|e"}`. Throws a `SyntaxError` that says what is wrong. */
export function parseMatchers(text: string): Matcher[] {
  const trimmed = text.trim();
  const isBraced = trimmed.startsWith('{');
  if (isBraced && !trimmed.endsWith('}')) throw new SyntaxError('the "{" of this matcher list is never closed');
  const list = isBraced ? trimmed.slice(1, -1).trim() : trimmed;
  const written: [name: string, operator: string, value: string][] = [];
  for (let at = 0; at < list.length; at = VALUE.lastIndex) {
    HEAD.lastIndex = at;
    const [, name, operator] = HEAD.exec(list) ?? [];
    if (name === undefined || operator === undefined) {
      throw new SyntaxError('a matcher is a label, one of = != =~ !~, and a value, such as severity="critical"');
    }
    VALUE.lastIndex = HEAD.lastIndex;
    const [, quoted, bare] = VALUE.exec(list) ?? [];
    const value = quoted ?? bare?.trim();
    // Alertmanager's older parser takes `a=='b'` to mean the value `='b'`, which nobody intends.
    if (value === undefined || /^[='`“‘]/.test(value)) {
      throw new SyntaxError(`write the value after ${name}${operator} in one pair of straight double quotes`);
    }
    // Alertmanager drops this brace, so the matcher would fit something else there.
    if (!isBraced && /^[^{"]*\}$/.test(value)) throw new SyntaxError('the "}" of this matcher list was never opened');
    written.push([name, operator, value]);
  }
  // Alertmanager reads a list with its older parser wherever that one can, and the two differ in their escapes.
  const isClassic = written.every(([name]) => CLASSIC_NAME.test(name));
  const read = (text: string, isPattern: boolean): string =>
    isClassic || !text.startsWith('"') ? unquote(text) : unquoteAsGo(text, isPattern);
  return written.map(([name, operator, value]) =>
    createMatcher(read(name, false), operator, read(value, operator.endsWith('~'))),
  );
}

/** For a search or a pause. Alertmanager reads `a=b c=d` as one matcher, which would silently fit nothing. */
export function parseTypedMatchers(text: string): Matcher[] {
  const matchers = parseMatchers(text);
  const bare = text.replace(new RegExp(QUOTED, 'gs'), '""').split(',');
  if (bare.some((each) => /\S\s+[\w.]+\s*(?:=|!=|!~)/.test(each.slice(each.search(/[=~]/) + 1).replace(/^~/, '')))) {
    throw new SyntaxError('put a comma between matchers, or double quotes around a value that holds a space and a "="');
  }
  if (regexSizeOf(matchers) > LIMITS.typedRegexSize) {
    throw new SyntaxError(
      `with its repeats written out, the regular expression has more than ${LIMITS.typedRegexSize} parts`,
    );
  }
  return matchers;
}

export function regexSizeOf(matchers: readonly Matcher[]): number {
  return matchers.reduce((sum, { regexSize = 0 }) => sum + regexSize, 0);
}

/** Holds when the label has one of these values. */
export function oneOf(name: string, values: readonly string[]): Matcher {
  const passing = new Set(values);
  const spelled = values.map((value) => JSON.stringify(value)).join(', ');
  const text = values.length === 1 ? `${matcherText(name)}=${spelled}` : `${matcherText(name)} in [${spelled}]`;
  return { name, text, values: passing, test: (labels) => passing.has(labelOf(labels, name)) };
}

export function matchesAll(matchers: readonly Matcher[], labels: Readonly<Labels>): boolean {
  return matchers.every((matcher) => matcher.test(labels));
}

/** A missing label is empty. */
export function labelOf(labels: Readonly<Labels>, name: string): string {
  return own(labels, name) ?? '';
}

function createMatcher(name: string, operator: string, value: string): Matcher {
  const text = `${matcherText(name)}${operator}${JSON.stringify(value)}`;
  const positive = operator.endsWith('~') ? fitting(name, value) : oneOf(name, [value]);
  if (!operator.startsWith('!')) return { ...positive, text };
  const { pattern, regexSize } = positive;
  return { name, text, pattern, regexSize, test: (labels) => !positive.test(labels) };
}

function fitting(name: string, pattern: string): Omit<Matcher, 'text'> {
  // As a list of values, `a|b` can be found in the router's index.
  if (PLAIN_ALTERNATIVES.test(pattern)) return oneOf(name, pattern.split('|'));
  const regex = compileRegex(pattern);
  return { name, pattern, regexSize: regex.programSize(), test: (labels) => regex.testExact(labelOf(labels, name)) };
}

/** Throws a `SyntaxError` for what RE2 refuses, such as lookahead and backreferences. */
export function compileRegex(pattern: string): RE2JS {
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    const reason = messageOf(error).replace('error parsing regexp: ', '');
    throw new SyntaxError(`not an RE2 regular expression: ${reason}`, { cause: error });
  }
}

/** Any other backslash stays, so `"\d+"` and `"\\d+"` are the same pattern. */
function unquote(written: string): string {
  const inner = written.startsWith('"') ? written.slice(1, -1) : written;
  return inner.replace(/\\(["\\n])/g, (_, char: string) => (char === 'n' ? '\n' : char));
}

/** An escape that Go does not know stays, for RE2, and so does a pattern's `\b`. */
function unquoteAsGo(written: string, isPattern: boolean): string {
  return written.slice(1, -1).replace(GO_ESCAPE, (escape) => {
    if (escape.length === 2)
      return isPattern && escape === '\\b' ? escape : (own(GO_ESCAPED, escape.slice(1)) ?? escape);
    const codes = escape
      .split('\\')
      .slice(1)
      .map((code) => (/^\d/.test(code) ? parseInt(code, 8) : parseInt(code.slice(1), 16)));
    try {
      const text = /^\\u/i.test(escape)
        ? String.fromCodePoint(...codes)
        : new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(Uint8Array.from(codes));
      if (text.isWellFormed()) return text;
    } catch {
      // Refused below.
    }
    throw new SyntaxError(`${escape} is not a character`);
  });
}

function matcherText(name: string): string {
  return /^[\w.:-]+$/.test(name) ? name : JSON.stringify(name);
}
