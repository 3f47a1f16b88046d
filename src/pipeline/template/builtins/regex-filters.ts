// Jinja2 has none of these. They are called as in Ansible and Grafana OnCall, and run on RE2, which never backtracks.
import type { Matcher, RE2JS } from 're2js';
import { compileRegex } from '../../../alerts/matchers.js';
import { messageOf } from '../../../base/text.js';
import { toText } from '../runtime/print.js';
import { checkChars, fail, ITEM_COST, spend } from '../runtime/run.js';
import { asInteger, asText, isTrue } from '../runtime/values.js';
import { builtin, REQUIRED, type Builtin, type Builtins } from './builtin.js';

const FLAGS = { ignorecase: false, multiline: false };
const LONGEST_PATTERN = 10_000;
/** For each character, so that the limit on work is reached in about a second. */
const READ_ON_COST = 8;
const MOST_KEPT = 200;
const ESCAPE = /\\(?:(\d{1,2})|g<(\w+)>|([\\nt]))/g;
const REPEATS = /[*+]|,\d*\}/;
const HAS_CHOICE = /\||\)[?*+{]/;
const ESCAPED: Record<string, string> = { n: '\n', t: '\t' };

const compiled = new Map<string, RE2JS>();

/** Throws a `SyntaxError`. */
function regexOf(pattern: string): RE2JS {
  if (pattern.length > LONGEST_PATTERN) throw new SyntaxError(`a pattern has at most ${LONGEST_PATTERN} characters`);
  if (pattern.includes('\b'))
    throw new SyntaxError('in quotes, \\b is a backspace; write \\\\b for the edge of a word');
  const regex = compiled.get(pattern) ?? compileRegex(pattern);
  if (compiled.size >= MOST_KEPT) compiled.clear();
  compiled.set(pattern, regex);
  return regex;
}

/** Text, and the numbers of groups. Throws a `SyntaxError`. */
function readReplacement(replacement: string, regex: RE2JS): (string | number)[] {
  if (/[\x01-\x07]/.test(replacement))
    throw new SyntaxError('in quotes, \\1 is a control character; write \\\\1 for a group');
  const pieces: (string | number)[] = [];
  let from = 0;
  for (const { 0: written, 1: digits, 2: name = digits, 3: char = '', index } of replacement.matchAll(ESCAPE)) {
    const group = name === undefined ? null : Number(/^\d+$/.test(name) ? name : regex.namedGroups()[name]);
    if (group !== null && !(group <= regex.groupCount()))
      throw new SyntaxError('the replacement names a group that the pattern lacks');
    pieces.push(replacement.slice(from, index), group ?? ESCAPED[char] ?? char);
    from = index + written.length;
  }
  return [...pieces, replacement.slice(from)];
}

function orFail<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    // RE2 quotes the pattern, which here came from data.
    return fail(messageOf(error).replace(/: `.*/s, ''));
  }
}

function matcherOn(text: string, pattern: unknown, ignoreCase: unknown, multiline: unknown): Matcher {
  const source = (isTrue(ignoreCase) ? '(?i)' : '') + (isTrue(multiline) ? '(?m)' : '') + asText(pattern);
  const regex = orFail(() => regexOf(source));
  spend(text.length * regex.programSize());
  return regex.matcher(text);
}

function replace(subject: unknown, ...[pattern, replacement, ignoreCase, multiline, count]: unknown[]): string {
  const text = toText(subject);
  const matcher = matcherOn(text, pattern, ignoreCase, multiline);
  const pieces = orFail(() => readReplacement(toText(replacement), matcher.pattern()));
  // As `a*b|a` does, it may read to the end of the text for each match, and then settle on a short one.
  const mayReadOn = REPEATS.test(asText(pattern)) && HAS_CHOICE.test(asText(pattern));
  let result = '';
  let from = 0;
  for (let left = asInteger(count) || Infinity; left > 0 && matcher.find(); left--) {
    spend(ITEM_COST * pieces.length + (mayReadOn ? READ_ON_COST * (text.length - from) : 0));
    result += text.slice(from, matcher.start());
    for (const piece of pieces) result += typeof piece === 'string' ? piece : (matcher.group(piece) ?? '');
    checkChars(result.length);
    from = matcher.end();
  }
  return result + text.slice(from);
}

const checkLiterals: Builtin['checkLiterals'] = ([pattern, replacement]) => {
  const regex = typeof pattern === 'string' && regexOf(pattern);
  if (regex && typeof replacement === 'string') readReplacement(replacement, regex);
};

/** Ansible takes a group after the pattern. Here it would pass for `ignorecase`, and the whole match would be given. */
function checkSearch([pattern, ignoreCase]: unknown[]): void {
  if (typeof ignoreCase === 'string') throw new SyntaxError('takes no group; to get one, use regex_replace');
  if (typeof pattern === 'string') regexOf(pattern);
}

function searching(answer: (matcher: Matcher) => unknown): Builtin {
  const run: Builtin['run'] = (subject, pattern, ignoreCase, multiline) =>
    answer(matcherOn(toText(subject), pattern, ignoreCase, multiline));
  return builtin({ pattern: REQUIRED, ...FLAGS }, run, { checkLiterals: checkSearch });
}

export const REGEX_FILTERS: Builtins = {
  regex_match: searching((matcher) => matcher.lookingAt()),
  regex_replace: builtin({ pattern: REQUIRED, replacement: '', ...FLAGS, count: 0 }, replace, { checkLiterals }),
  regex_search: searching((matcher) => (matcher.find() ? matcher.group(0) : null)),
};
