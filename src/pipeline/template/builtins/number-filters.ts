import { formatNumber } from '../runtime/number-format.js';
import {
  float,
  integer,
  power,
  product,
  readFloat,
  readInteger,
  round,
  toBigInt,
  toFloat,
  trueQuotient,
} from '../runtime/numbers.js';
import { magnitude } from '../runtime/decimal.js';
import { noteTextAs } from '../runtime/guesses.js';
import { fail } from '../runtime/run.js';
import { asInteger, asNumeric, expected, isInteger, isNumeric, isTrue, type Numeric } from '../runtime/values.js';
import { builtin, type Builtins } from './builtin.js';

/** Undefined for what is no number. A missing value is an error, not a reason for the filter's default. */
function floatOf(value: unknown): number | undefined {
  if (typeof value === 'string') return readFloat(value);
  return isNumeric(value) || value === undefined ? toFloat(asNumeric(value)) : undefined;
}

/** The default of `int` and `float`. It gives 0 too, but as a guess, which a 0 that the author wrote is not. */
const UNSAID = Symbol('unsaid');

function fallback(subject: unknown, otherwise: unknown, zero: Numeric): unknown {
  if (otherwise !== UNSAID) return otherwise;
  noteTextAs('number', subject);
  return zero;
}

function toInteger(subject: unknown, otherwise: unknown, base: unknown): unknown {
  if (isNumeric(subject)) return Number.isNaN(subject) ? fallback(subject, otherwise, 0) : integer(toBigInt(subject));
  const whole = typeof subject === 'string' && isInteger(base) ? readInteger(subject, Number(base)) : undefined;
  if (whole !== undefined) return whole;
  const number = floatOf(subject);
  return number !== undefined && Number.isFinite(number)
    ? integer(BigInt(Math.trunc(number)))
    : fallback(subject, otherwise, 0);
}

function roundBy(subject: unknown, precision: unknown, method: unknown): Numeric {
  const number = asNumeric(subject);
  if (method === 'common')
    return precision === null ? integer(toBigInt(round(number, 0))) : round(number, asInteger(precision));
  if (method !== 'ceil' && method !== 'floor') fail("the method of round is 'common', 'ceil' or 'floor'");
  const scale = power(10, asNumeric(precision));
  const scaled = product(number, scale);
  return trueQuotient(isInteger(scaled) ? scaled : toBigInt(float(Math[method](toFloat(scaled)))), scale);
}

function fileSize(subject: unknown, binary: unknown): string {
  const bytes = floatOf(subject) ?? expected('a number', subject);
  const base = isTrue(binary) ? 1024 : 1000;
  if (bytes < base) return bytes === 1 ? '1 Byte' : `${toBigInt(float(bytes))} Bytes`;
  const unit = (step: number): bigint => BigInt(base) ** BigInt(step + 2);
  let step = 0;
  while (step < 7 && !(bytes < unit(step))) step++;
  const { digits } = formatNumber((base * bytes) / Number(unit(step)), 'f', 1, '');
  return `${digits} ${base === 1024 ? `${'KMGTPEZY'.charAt(step)}i` : 'kMGTPEZY'.charAt(step)}B`;
}

export const NUMBER_FILTERS: Builtins = {
  abs: builtin({}, (subject) =>
    isInteger(subject) ? integer(magnitude(toBigInt(subject))) : float(Math.abs(toFloat(asNumeric(subject)))),
  ),
  filesizeformat: builtin({ binary: false }, fileSize),
  float: builtin({ default: UNSAID }, (subject, otherwise) => {
    const number = floatOf(subject);
    return number === undefined ? fallback(subject, otherwise, float(0)) : float(number);
  }),
  int: builtin({ default: UNSAID, base: 10 }, toInteger),
  round: builtin({ precision: 0, method: 'common' }, roundBy),
};
