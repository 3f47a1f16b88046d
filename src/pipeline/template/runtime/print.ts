import { unicodeEscape } from '../../../base/text.js';
import { compare } from './compare.js';
import { printFloat } from './decimal.js';
import { toFloat } from './numbers.js';
import { checkChars, defined, fail, ITEM_COST, present, spend } from './run.js';
import { join, repeat } from './strings.js';
import {
  describe,
  Dict,
  entriesOf,
  Generator,
  Holder,
  isInteger,
  isList,
  isMap,
  isNumeric,
  kindOf,
  listOf,
  WholeFloat,
  type Numeric,
} from './values.js';

/** How `{{ }}` prints a value: lists, maps and booleans as JSON, null and a missing value as nothing. */
export function toText(value: unknown): string {
  if (typeof value === 'string') return value;
  if (isNumeric(value)) return printNumber(value);
  return kindOf(present(value, 'a value')) === 'missing' || value === null ? '' : writeJson(value, COMPACT, 0);
}

function printNumber(value: Numeric): string {
  return isInteger(value) ? String(value) : printFloat(toFloat(value));
}

interface JsonStyle {
  /** As Python's json module writes it: sorted keys, NaN by name, and no value that is not JSON's. */
  isPython: boolean;
  comma: string;
  colon: string;
  indent: string | null;
}

const COMPACT: JsonStyle = { isPython: false, comma: ',', colon: ':', indent: null };

/** The `tojson` filter. Its text is ASCII, and safe inside HTML. */
export function toJson(value: unknown, indent: string | null): string {
  return writeJson(value, { isPython: true, comma: indent === null ? ', ' : ',', colon: ': ', indent }, 0);
}

function writeJson(value: unknown, style: JsonStyle, depth: number): string {
  if (typeof value === 'string') return quote(value, style);
  if (isNumeric(value)) {
    if (typeof value !== 'number' || Number.isFinite(value)) return printNumber(value);
    return style.isPython ? String(value) : 'null';
  }
  const kind = kindOf(defined(value, 'an item'));
  if (kind === 'holder' || (style.isPython && !['null', 'list', 'tuple', 'map'].includes(kind))) {
    fail(`cannot write ${describe(value)} as JSON`);
  }
  if (kind === 'null' || kind === 'missing') return 'null';
  if (!isMap(value)) {
    const items = listOf(value).map((item) => writeJson(item, style, depth + 1));
    return `[${layOut(items, style, depth)}]`;
  }
  const entries = entriesOf(value);
  if (style.isPython) entries.sort(([a], [b]) => compare(a, b));
  const fields = entries.map(
    ([key, item]) => quote(keyText(key), style) + style.colon + writeJson(item, style, depth + 1),
  );
  return `{${layOut(fields, style, depth)}}`;
}

function layOut(items: string[], { comma, indent }: JsonStyle, depth: number): string {
  if (indent === null || items.length === 0) return join(items, comma);
  const newLine = `\n${repeat(indent, depth)}`;
  return newLine + indent + join(items, comma + newLine + indent) + newLine;
}

function keyText(key: unknown): string {
  if (typeof key === 'string') return key;
  return isNumeric(key) || key === null ? writeJson(key, COMPACT, 0) : fail(`${describe(key)} cannot be a key in JSON`);
}

function quote(text: string, style: JsonStyle): string {
  checkChars(text.length);
  spend(text.length);
  const json = JSON.stringify(text);
  if (!style.isPython) return json;
  return json.replace(/[<>&'\x7f-\uffff]/g, unicodeEscape);
}

/** A value as JSON-like data. Whatever came from the variables is handed back as it is, not copied. */
export function toData(value: unknown): unknown {
  if (value instanceof WholeFloat) return value.value;
  if (typeof value === 'bigint') {
    const isKept = String(Number(value)) === String(value);
    return isKept ? Number(value) : fail('the integer is too large to keep exactly (add | string)');
  }
  if (value instanceof Holder) fail(`cannot use ${describe(value)} as a value`);
  if (value instanceof Dict)
    return Object.fromEntries(entriesOf(value).map(([key, item]) => [keyText(key), toData(item)]));
  if (value instanceof Generator) return listOf(value).map(toData);
  if (!isList(value)) return value;
  spend(value.length * ITEM_COST);
  const items = value.map(toData);
  return kindOf(value) === 'list' && items.every((item, index) => item === value[index]) ? value : items;
}
