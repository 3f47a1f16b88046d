import { formatNumber } from './number-format.js';
import { toText } from './print.js';
import { fail } from './run.js';
import { join, pad, sliceChars } from './strings.js';
import { asText, hasKey, isInteger, isNumeric, valueAt, type Dict } from './values.js';

const PIECE = /\{\{|\}\}|\{[^{}]*\}|[{}]|[^{}]+/g;
const FIELD =
  /^\{(?<name>\w*)(?::(?<spec>(?:(?<fill>.)?(?<align>[<>^]))?(?<sign>[-+ ])?(?:(?<zero>0)(?!\d*,))?(?<width>[1-9]\d*)?(?:(?<comma>,)(?![sboxX]))?(?:\.(?<precision>\d+)(?=[seEfFgG%]))?(?<type>[sdboxXeEfFgG%])?))?\}$/u;

type Field = Partial<
  Record<'name' | 'spec' | 'fill' | 'align' | 'sign' | 'zero' | 'width' | 'comma' | 'precision' | 'type', string>
>;

function piecesOf(format: string): string[] {
  return format.match(PIECE) ?? [];
}

function isField(piece: string): boolean {
  return /^[{}]/.test(piece) && piece !== '{{' && piece !== '}}';
}

/** The first thing in a format that `formatBraces` cannot do. */
export function braceProblem(format: string): string | undefined {
  const fields = piecesOf(format).filter(isField);
  const unsupported = fields.find((field) => !FIELD.test(field));
  if (unsupported) return `the format field ${unsupported} is not supported`;
  const isMixed = fields.some((field) => /^\{[:}]/.test(field)) && fields.some((field) => /^\{\d/.test(field));
  return isMixed ? 'a format cannot mix {} with {0}' : undefined;
}

/** `'{}: {:.1%}'.format(...)`, for a format in which `braceProblem` found none. */
export function formatBraces(format: string, values: unknown[], named: Dict): string {
  let next = 0;
  const pieces = piecesOf(format).map((piece) => {
    if (!isField(piece)) return piece === '{{' || piece === '}}' ? piece.charAt(0) : piece;
    const field: Field = FIELD.exec(piece)?.groups ?? {};
    const index = field.name ? Number(field.name) : next++;
    if (index < values.length) return fill(values[index], field);
    return hasKey(named, field.name)
      ? fill(valueAt(named, field.name), field)
      : fail(`the format has no value for ${piece}`);
  });
  return join(pieces, '');
}

function fill(value: unknown, field: Field): string {
  if (!field.spec) return toText(value);
  const { type, align } = field;
  const width = Number(field.width ?? 0);
  const filler = field.fill ?? field.zero ?? ' ';
  const precision = field.precision === undefined ? undefined : Number(field.precision);
  const place = (text: string, side: string): string =>
    pad(text, width, filler, (padding) => (side === '^' ? Math.floor(padding / 2) : side === '>' ? padding : 0));

  if (!isNumeric(value) || type === 's') {
    const text = asText(value);
    if (field.sign || field.comma || (type ?? 's') !== 's') fail(`the format :${field.spec} needs a number`);
    return place(sliceChars(text, 0, precision), align ?? '<');
  }
  const plus = field.sign?.replace('-', '') ?? '';
  const { sign, digits } = formatNumber(value, type ?? (isInteger(value) ? 'd' : ''), precision, plus);
  const grouped = field.comma ? digits.replace(/^\d+/, (whole) => BigInt(whole).toLocaleString('en-US')) : digits;
  if (field.zero && !align) return sign + pad(grouped, width - sign.length, filler, (padding) => padding);
  return place(sign + grouped, align ?? '>');
}
