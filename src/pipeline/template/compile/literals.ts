import { LIMITS } from '../../../base/limits.js';
import { own } from '../../../base/values.js';
import { float } from '../runtime/numbers.js';
import type { Numeric } from '../runtime/values.js';
import { withUnixNewlines, type Token } from './lexer.js';
import { refuse } from './refuse.js';

export const CONSTANTS = { true: true, True: true, false: false, False: false, none: null, None: null };

const ESCAPE = /\\([0-7]{1,3}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[^])/g;
const ESCAPED = {
  '\n': '',
  '\\': '\\',
  "'": "'",
  '"': '"',
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

/** Python's escapes. One that it does not know, such as `\d`, keeps its backslash. */
export function readString(token: Token): string {
  return withUnixNewlines(token.value.slice(1, -1)).replace(ESCAPE, (escape, code: string) => {
    if (/^[0-7]/.test(code)) return String.fromCodePoint(parseInt(code, 8));
    if (code.length > 1) return String.fromCodePoint(parseInt(code.slice(1), 16));
    if (/[xuUN\x80-\uffff]/.test(code))
      refuse(`the escape ${escape} is not valid here; write \\\\ for a backslash`, token);
    return own(ESCAPED, code) ?? escape;
  });
}

export function readNumber(token: Token): Numeric {
  const digits = token.value.replaceAll('_', '');
  if (digits.length > LIMITS.templateNumberDigits)
    refuse(`a number has at most ${LIMITS.templateNumberDigits} digits`, token);
  if (token.type === 'float') return float(Number(digits));
  return Number.isSafeInteger(Number(digits)) ? Number(digits) : BigInt(digits);
}
