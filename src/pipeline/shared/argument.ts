// The value of a parameter. It is data in which every string is a template, as in an `executor_config`, and those
// templates read only what the pipeline itself could. Text that merely looks like a template is held in a quoted one.
import { isRecord, mapStrings } from '../../base/values.js';
import { splitVariables } from '../../base/variables.js';
import type { Value } from '../../base/yaml/index.js';
import { toBoolean } from '../../base/yaml/scalars.js';
import { hasTemplate, isPlainText } from '../request/config-template.js';
import { compileTemplate, isWholeExpression } from '../template/index.js';
import { closingText, piecesOf, quoted } from '../template/sources.js';
import { LinkError } from './errors.js';

export interface Argument {
  data: unknown;
  /** Of a number or a boolean, for a key that takes text. */
  spelling: string | null;
  /** Its default is plain text, so it is text in a body too. */
  isText: boolean;
  /** Under `with`, or the default. */
  place: Value;
  /** The variables that it reads. */
  reads: ReadonlySet<string>;
}

export function argumentAt(place: Value, isText: boolean): Argument {
  const references = [...place.texts()].flatMap(([, text]) => compileTemplate(text).references);
  const reads = new Set(references.map(({ path: [name = ''] }) => name));
  return { data: place.plain(), spelling: place.spelling, isText, place: place.setAt ?? place, reads };
}

/** It is or holds text that may spell a boolean or a number, and that no default has given a type. */
export function mayBeMistyped(data: unknown): boolean {
  if (Array.isArray(data) || isRecord(data)) return Object.values(data).some(mayBeMistyped);
  if (typeof data !== 'string') return false;
  if (hasTemplate(data)) return !/\| as_boolean \}\}$/.test(data);
  return toBoolean(data.trim()) !== undefined || Number.isFinite(parseFloat(data));
}

/** What a template gave, kept from being read as one again. */
export function asData(value: unknown): unknown {
  return mapStrings(value, (text) => (isPlainText(text) ? text : `{{ ${quoted(text)} }}`));
}

const PATH = /^[\p{L}_][\p{L}\p{N}_·]*(?:\.\w+|\["[^"\\]*"\]|\['[^'\\]*'\])*$/u;

/** An expression that gives the value, and can stand wherever a name can. */
export function asExpression(data: unknown): string {
  if (Array.isArray(data)) return `[${data.map(asExpression).join(', ')}]`;
  if (isRecord(data)) {
    const fields = Object.entries(data).map(([key, each]) => `${quoted(key)}: ${asExpression(each)}`);
    return `{ ${fields.join(', ')} }`;
  }
  if (typeof data === 'string') return textAsExpression(data);
  if (typeof data === 'boolean') return String(data);
  if (typeof data !== 'number' && typeof data !== 'bigint') return 'none';
  if (typeof data === 'number' && !Number.isFinite(data)) return `("${data}" | float)`;
  return data < 0 ? `(${data})` : String(data);
}

/** One whole `{{ }}`, with its value put through these filters. */
export const filtered = (text: string, filters: string): string => `{{ ${asExpression(text)} | ${filters} }}`;

function textAsExpression(text: string): string {
  const all = hasTemplate(text) ? piecesOf(text) : [{ text }];
  if (!all) throw new LinkError('its value has a {% %}, so it can only be printed, alone in a {{ }}');
  const pieces = isWholeExpression(text) ? all.filter((piece) => 'code' in piece) : all;
  const parts = pieces.map((piece) => {
    if ('code' in piece) return PATH.test(piece.code) ? piece.code : `(${piece.code})`;
    const literal = splitVariables(piece.text);
    if (literal.every((each) => typeof each === 'string')) return quoted(literal.join(''));
    throw new LinkError('its value has a ${VAR}, which no expression can read; print it alone in a {{ }}');
  });
  if (parts.length > 1) return `(${parts.join(' ~ ')})`;
  return parts[0] ?? '""';
}

/** No tag or `${VAR}` can begin in it or at its ends, and no rule about white space touches it. */
const HARMLESS = /^(?!\s)[^{$\r]+(?<!\s)$/;

/** A piece of template that prints the value. In a URL, plain text stays a value, and so is encoded as one of `vars` is. */
export function asPrinted(data: unknown, isUrl: boolean): string {
  if (typeof data === 'string' && !isUrl && HARMLESS.test(data)) return data;
  if (typeof data !== 'string' || isPlainText(data) || isWholeExpression(data)) return `{{ ${asExpression(data)} }}`;
  const text = closingText(data).replace(/[{$]$/, (sign) => `{{ ${quoted(sign)} }}`);
  return piecesOf(text) ? text : `{% with %}${text}{% endwith %}`;
}
