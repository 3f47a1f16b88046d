import { formatBraces } from '../runtime/brace-format.js';
import { equals } from '../runtime/compare.js';
import { noteDefault, noteRead } from '../runtime/guesses.js';
import { Loop } from '../runtime/loop.js';
import { absent, fail } from '../runtime/run.js';
import {
  capitalize,
  center,
  countChars,
  isLower,
  isUpper,
  join,
  pad,
  repeat,
  replace,
  SPACES,
  split,
  splitFromEnd,
  splitLines,
  strip,
} from '../runtime/strings.js';
import {
  asInteger,
  asMap,
  asText,
  entriesOf,
  expected,
  hasKey,
  isList,
  isTrue,
  listOf,
  Tuple,
  tupleOf,
  valueAt,
  ValuesView,
  View,
  type Dict,
} from '../runtime/values.js';
import { builtin, REQUIRED, type Builtin, type Builtins } from './builtin.js';
import { pairsOf } from './list-filters.js';

const NOT_SPACE = new RegExp(`[^${SPACES}]`);
/** Python's digits are the decimal ones, with superscripts, subscripts and circled digits. */
const NOT_DIGIT =
  /[^\p{Nd}²-³¹\u{1369}-\u{1371}\u{19da}⁰⁴-⁹₀-₉①-⑨⑴-⑼⒈-⒐⓪⓵-⓽⓿❶-❾➀-➈➊-➒\u{10a40}-\u{10a43}\u{10e60}-\u{10e68}\u{11052}-\u{1105a}\u{1f100}-\u{1f10a}]/u;

type Parameters = Builtin['parameters'];

/** A method of missing text gives a missing value, just as a field of it does. */
function onText(
  parameters: Parameters,
  run: (text: string, ...values: unknown[]) => unknown,
  isPositional = true,
): Builtin {
  const call: Builtin['run'] = (subject, ...values) =>
    subject === undefined ? undefined : run(asText(subject), ...values);
  return builtin(parameters, call, { isPositional });
}

function onTextOrList(inText: (text: string, part: string) => number, inList: (matches: boolean[]) => number): Builtin {
  const forText = onText({ value: REQUIRED }, (text, part) => inText(text, asText(part)));
  const run: Builtin['run'] = (subject, value) =>
    isList(subject) && !(subject instanceof View)
      ? inList(listOf(subject).map((item) => equals(item, value)))
      : forText.run(subject, value);
  return { ...forText, run };
}

function onLoop(method: 'cycle' | 'changed'): Builtin {
  const run: Builtin['run'] = (subject, values) =>
    subject instanceof Loop ? subject[method](listOf(values)) : expected('a loop', subject);
  return builtin({}, run, { isVariadic: true, isPositional: true });
}

function stripping(side: 'start' | 'end' | 'both'): Builtin {
  return onText({ chars: null }, (text, chars) => strip(text, chars === null ? null : asText(chars), side));
}

function splitting(cut: typeof split): Builtin {
  return onText(
    { sep: null, maxsplit: -1 },
    (text, at, limit) => cut(text, at === null ? null : asText(at), asInteger(limit)),
    false,
  );
}

function partitioning(cut: typeof split): Builtin {
  return onText({ sep: REQUIRED }, (text, separator) => {
    const [before, after] = cut(text, asText(separator), 1);
    if (after !== undefined) return tupleOf([before, separator, after]);
    return tupleOf(cut === split ? [text, '', ''] : ['', '', text]);
  });
}

function matching(method: 'startsWith' | 'endsWith'): Builtin {
  return onText({ value: REQUIRED }, (text, value) =>
    (value instanceof Tuple ? value : [value]).some((one) => text[method](asText(one))),
  );
}

function padding(fit: (text: string, width: number, fill: string) => string): Builtin {
  return onText({ width: REQUIRED, fillchar: ' ' }, (text, width, fill) => fit(text, asInteger(width), asText(fill)));
}

function without(unwanted: RegExp): Builtin {
  return onText({}, (text) => text !== '' && !unwanted.test(text));
}

function position(text: string, unit: number): number {
  return unit === -1 ? -1 : countChars(text.slice(0, unit));
}

function found(index: number): number {
  return index === -1 ? fail('index did not find the value') : index;
}

function get(subject: unknown, key: unknown, otherwise: unknown): unknown {
  const map = asMap(subject);
  const value = noteRead(subject, key, hasKey(map, key) ? valueAt(map, key) : absent(otherwise));
  // As with `default`, a false one has said what a null means.
  if (value === null && otherwise !== null && !isTrue(otherwise)) noteDefault(value);
  return value;
}

export const METHODS: Builtins = {
  get: builtin({ key: REQUIRED, default: null }, get, { isPositional: true }),
  items: builtin({}, (subject) => View.from(pairsOf(subject))),
  keys: builtin({}, (subject) => View.from(listOf(asMap(subject)))),
  values: builtin({}, (subject) => ValuesView.from(entriesOf(asMap(subject)), ([, value]) => value)),

  count: onTextOrList(
    (text, part) => (part ? split(text, part, -1).length - 1 : countChars(text) + 1),
    (matches) => matches.filter(Boolean).length,
  ),
  index: onTextOrList(
    (text, part) => found(position(text, text.indexOf(part))),
    (matches) => found(matches.indexOf(true)),
  ),

  capitalize: onText({}, capitalize),
  center: padding(center),
  endswith: matching('endsWith'),
  find: onText({ value: REQUIRED }, (text, part) => position(text, text.indexOf(asText(part)))),
  format: builtin({}, (format, values, named) => formatBraces(asText(format), listOf(values), named as Dict), {
    isVariadic: true,
  }),
  isalnum: without(/[^\p{L}\p{N}]/u),
  isalpha: without(/\P{L}/u),
  isdecimal: without(/\P{Nd}/u),
  isdigit: without(NOT_DIGIT),
  islower: onText({}, isLower),
  isspace: without(NOT_SPACE),
  isupper: onText({}, isUpper),
  join: onText({ items: REQUIRED }, (text, items) => join(listOf(items).map(asText), text)),
  ljust: padding((text, width, fill) => pad(text, width, fill, () => 0)),
  lower: onText({}, (text) => text.toLowerCase()),
  lstrip: stripping('start'),
  partition: partitioning(split),
  removeprefix: onText({ prefix: REQUIRED }, (text, part) =>
    text.startsWith(asText(part)) ? text.slice(asText(part).length) : text,
  ),
  removesuffix: onText({ suffix: REQUIRED }, (text, part) =>
    text.endsWith(asText(part)) ? text.slice(0, text.length - asText(part).length) : text,
  ),
  replace: onText({ old: REQUIRED, new: REQUIRED, count: -1 }, (text, old, replacement, count) =>
    replace(text, asText(old), asText(replacement), asInteger(count)),
  ),
  rfind: onText({ value: REQUIRED }, (text, part) => position(text, text.lastIndexOf(asText(part)))),
  rjust: padding((text, width, fill) => pad(text, width, fill, (all) => all)),
  rpartition: partitioning(splitFromEnd),
  rsplit: splitting(splitFromEnd),
  rstrip: stripping('end'),
  split: splitting(split),
  splitlines: onText({ keepends: false }, (text, keepEnds) => splitLines(text, asInteger(keepEnds) !== 0), false),
  startswith: matching('startsWith'),
  strip: stripping('both'),
  title: onText({}, (text) => text.replace(/\p{Cased}+/gu, capitalize)),
  upper: onText({}, (text) => text.toUpperCase()),
  zfill: onText({ width: REQUIRED }, (text, width) =>
    text.replace(/^[+-]?/, (sign) => sign + repeat('0', asInteger(width) - countChars(text))),
  ),

  changed: onLoop('changed'),
  cycle: onLoop('cycle'),
};
