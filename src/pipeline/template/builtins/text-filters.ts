import { formatPercent } from '../runtime/percent-format.js';
import { toJson, toText } from '../runtime/print.js';
import { fail } from '../runtime/run.js';
import {
  capitalize,
  center,
  countChars,
  join,
  repeat,
  replace,
  sliceChars,
  SPACES,
  splitLines,
  strip,
} from '../runtime/strings.js';
import {
  asInteger,
  asText,
  entriesOf,
  Generator,
  isList,
  isMap,
  isTrue,
  listOf,
  tupleOf,
  unpack,
  type Dict,
} from '../runtime/values.js';
import { builtin, REQUIRED, type Builtin, type Builtins } from './builtin.js';
import { lengthOf } from './list-filters.js';
import { percentEncode } from '../../../base/text.js';

const TITLE_WORD = new RegExp(`([^-({[<${SPACES}])([^-({[<${SPACES}]*)`, 'gu');
const HTML: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&#34;', "'": '&#39;' };

function onText(parameters: Builtin['parameters'], run: (text: string, ...values: unknown[]) => unknown): Builtin {
  return builtin(parameters, (subject, ...values) => run(toText(subject), ...values));
}

function indentation(width: unknown): string {
  return typeof width === 'string' ? width : repeat(' ', asInteger(width));
}

function indent(subject: unknown, width: unknown, first: unknown, blank: unknown): string {
  const margin = indentation(width);
  const lines = splitLines(`${subject === undefined ? '' : asText(subject)}\n`);
  const isIndented = (line: string, index: number): boolean =>
    index === 0 ? isTrue(first) : line !== '' || isTrue(blank);
  return join(
    lines.map((line, index) => (isIndented(line, index) ? margin + line : line)),
    '\n',
  );
}

function truncate(subject: unknown, length: unknown, killWords: unknown, end: unknown, leeway: unknown): unknown {
  const room = asInteger(length) - countChars(asText(end));
  const slack = leeway === null ? 5 : asInteger(leeway);
  if (room < 0 || slack < 0) fail('truncate needs a length that holds its ending, and a leeway of 0 or more');
  if (lengthOf(subject) <= asInteger(length) + slack) return subject;
  const kept = sliceChars(asText(subject), 0, room);
  return (isTrue(killWords) || !kept.includes(' ') ? kept : kept.slice(0, kept.lastIndexOf(' '))) + asText(end);
}

function urlEncode(subject: unknown): string {
  const isQuery = isMap(subject) || isList(subject) || subject instanceof Generator;
  if (!isQuery) return percentEncode(toText(subject)).replaceAll('%2F', '/');
  const pairs = isMap(subject) ? entriesOf(subject) : listOf(subject).map((pair) => unpack(pair, 2));
  return join(
    pairs.map((pair) => pair.map(toText).map(percentEncode).join('=')),
    '&',
  ).replaceAll('%20', '+');
}

function format(subject: unknown, values: unknown, named: unknown): string {
  const hasNames = (named as Dict).entries.size > 0;
  if (hasNames && isTrue(values)) fail('format takes plain values or named ones, not both');
  return formatPercent(toText(subject), hasNames ? named : tupleOf(listOf(values)));
}

const escape = onText({}, (text) => text.replace(/[&<>"']/g, (char) => HTML[char] ?? char));

export const TEXT_FILTERS: Builtins = {
  capitalize: onText({}, capitalize),
  center: onText({ width: 80 }, (text, width) => center(text, asInteger(width))),
  e: escape,
  escape,
  format: builtin({}, format, { isVariadic: true }),
  indent: builtin({ width: 4, first: false, blank: false }, indent),
  lower: onText({}, (text) => text.toLowerCase()),
  replace: onText({ old: REQUIRED, new: REQUIRED, count: null }, (text, old, replacement, count) =>
    replace(text, toText(old), toText(replacement), count === null ? -1 : asInteger(count)),
  ),
  safe: builtin({}, toText),
  string: builtin({}, toText),
  title: onText({}, (text) =>
    text.replace(TITLE_WORD, (_, first: string, rest: string) => first.toUpperCase() + rest.toLowerCase()),
  ),
  tojson: builtin({ indent: null }, (subject, width) => toJson(subject, width === null ? null : indentation(width))),
  trim: onText({ chars: null }, (text, chars) => strip(text, chars === null ? null : asText(chars))),
  truncate: builtin({ length: 255, killwords: false, end: '...', leeway: null }, truncate),
  upper: onText({}, (text) => text.toUpperCase()),
  urlencode: builtin({}, urlEncode),
  wordcount: onText({}, (text) => text.match(/[\p{L}\p{N}_]+/gu)?.length ?? 0),
};
