import { LIMITS } from '../../../base/limits.js';
import { fractionOf, isNegative, magnitude, quotient, roundedUnits } from './decimal.js';
import { fail, ITEM_COST, spend } from './run.js';
import { strip } from './strings.js';
import { exactly, isInteger, readsAsInteger, WholeFloat, type Numeric } from './values.js';

const TOO_LARGE = 10n ** BigInt(LIMITS.templateNumberDigits);
/** A turn of arithmetic on big integers, as work. */
const BIG_COST = 512;
const FLOAT = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/;
const BASE_PREFIXES = new Map([
  ['0b', 2],
  ['0o', 8],
  ['0x', 16],
]);

export function float(value: number): number | WholeFloat {
  return readsAsInteger(value) ? new WholeFloat(value) : value;
}

export function integer(value: bigint): number | bigint {
  spend(BIG_COST);
  if (magnitude(value) >= TOO_LARGE) tooLarge();
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

export function tooLarge(): never {
  return fail(`the number would pass the limit of ${LIMITS.templateNumberDigits} digits`);
}

export function toFloat(value: Numeric): number {
  const number = Number(exactly(value));
  return typeof value === 'bigint' ? finite(number) : number;
}

/** Cuts off any fraction. */
export function toBigInt(value: Numeric): bigint {
  const number = exactly(value);
  return typeof number === 'bigint' ? number : BigInt(Math.trunc(finite(number)));
}

function finite(value: number): number {
  return Number.isFinite(value) ? value : fail('the number is out of range');
}

type Arithmetic = (left: Numeric, right: Numeric) => Numeric;

function arithmetic(
  onFloats: (a: number, b: number) => number,
  onIntegers: (a: bigint, b: bigint) => bigint,
): Arithmetic {
  return (left, right) => {
    if (!isInteger(left) || !isInteger(right)) return float(onFloats(toFloat(left), toFloat(right)));
    const result = onFloats(Number(left), Number(right));
    const isExact = Number.isSafeInteger(left) && Number.isSafeInteger(right) && Number.isSafeInteger(result);
    // Adding 0 turns -0 into 0.
    return isExact ? result + 0 : integer(onIntegers(toBigInt(left), toBigInt(right)));
  };
}

export const sum = arithmetic(
  (a, b) => a + b,
  (a, b) => a + b,
);
export const difference = arithmetic(
  (a, b) => a - b,
  (a, b) => a - b,
);
export const product = arithmetic(
  (a, b) => a * b,
  (a, b) => a * b,
);
export const remainder = arithmetic(floatRemainder, bigRemainder);
export const floorQuotient = arithmetic(
  (a, b) => {
    const truncated = (a - (a % divisor(b))) / b;
    const floored = Math.round(floatRemainder(a, b) === a % b ? truncated : truncated - 1);
    return floored === 0 && isNegative(a / b) ? -0 : floored + 0;
  },
  (a, b) => (a - bigRemainder(a, b)) / b,
);

function divisor(value: number): number {
  return value === 0 ? fail('division by zero') : value;
}

/** It takes the divisor's sign, where JavaScript's takes the dividend's. */
function floatRemainder(a: number, b: number): number {
  const rest = a % divisor(b);
  if (rest === 0) return b < 0 ? -0 : 0;
  return rest < 0 === b < 0 ? rest : rest + b;
}

function bigRemainder(a: bigint, b: bigint): bigint {
  return ((a % b) + b) % b;
}

export function trueQuotient(left: Numeric, right: Numeric): Numeric {
  const [a, b] = [exactly(left), exactly(right)];
  divisor(Number(b));
  const isBig = isInteger(left) && isInteger(right) && (typeof a === 'bigint' || typeof b === 'bigint');
  return float(isBig && a !== 0 ? finite(quotient(BigInt(a), BigInt(b))) : toFloat(left) / toFloat(right));
}

export function power(left: Numeric, right: Numeric): Numeric {
  const exponent = toFloat(right);
  if (isInteger(left) && isInteger(right) && exponent >= 0) {
    if (Math.log10(Math.abs(Number(left))) * exponent > LIMITS.templateNumberDigits + 1) tooLarge();
    return integer(toBigInt(left) ** toBigInt(right));
  }
  const base = toFloat(left);
  if (base === 1 || (base === -1 && Math.abs(exponent) === Infinity)) return float(1);
  if (!Number.isFinite(base) || !Number.isFinite(exponent)) return float(base ** exponent);
  if (exponent < 0) divisor(base);
  if (base === 0 || !Number.isInteger(exponent) || Math.abs(exponent) > 400) return float(finite(base ** exponent));
  // JavaScript's own ** can be off in the last digit, as in 10 ** -5.
  spend(BIG_COST * Math.abs(exponent));
  const [top, bottom] = fractionOf(base).map((part) => part ** BigInt(Math.abs(exponent))) as [bigint, bigint];
  return float(finite(exponent < 0 ? quotient(bottom, top) : quotient(top, bottom)));
}

export function negative(value: Numeric): Numeric {
  return isInteger(value) ? difference(0, value) : float(-toFloat(value));
}

/** Halves go to the even neighbour. An integer stays an integer, and a float a float. */
export function round(value: Numeric, places: number): Numeric {
  if (Math.abs(places) > LIMITS.templateNumberDigits) tooLarge();
  const number = exactly(value);
  if (isInteger(value)) {
    if (places >= 0) return number;
    return integer(roundedUnits(number, places) * 10n ** BigInt(-places) * (number < 0 ? -1n : 1n));
  }
  if (!Number.isFinite(number)) return value;
  spend(BIG_COST);
  return float(finite(Number(`${isNegative(Number(number)) ? '-' : ''}${roundedUnits(number, places)}e${-places}`)));
}

/** Python's `float(text)`, or undefined where that refuses. */
export function readFloat(text: string): number | undefined {
  const plain = plainDigits(text).replace(/(?<=\d)_(?=\d)/g, '');
  if (/^[+-]?inf(?:inity)?$/.test(plain)) return plain.startsWith('-') ? -Infinity : Infinity;
  return FLOAT.test(plain) || /^[+-]?nan$/.test(plain) ? Number(plain) : undefined;
}

/** Python's `int(text, base)`, or undefined where that refuses. Base 0 goes by the prefix. */
export function readInteger(text: string, base: number): number | bigint | undefined {
  const plain = plainDigits(text).replace(/(?<=[\da-z])_(?=[\da-z])/g, '');
  let digits = plain.replace(/^[+-]/, '');
  const prefixed = BASE_PREFIXES.get(digits.slice(0, 2));
  if (prefixed && (base === 0 || base === prefixed)) digits = digits.slice(2);
  const radix = base || (prefixed ?? 10);
  if (!digits || digits.length > LIMITS.templateNumberDigits) return undefined;
  spend(digits.length * ITEM_COST * 4);
  let value = 0n;
  for (const char of digits) {
    const digit = parseInt(char, radix);
    if (Number.isNaN(digit)) return undefined;
    value = value * BigInt(radix) + BigInt(digit);
  }
  return integer(plain.startsWith('-') ? -value : value);
}

/** Every script's digits as 0 to 9. Unicode keeps them in runs of ten, in order. */
function plainDigits(text: string): string {
  spend(text.length);
  return strip(text.toLowerCase()).replace(/(?![0-9])\p{Nd}/gu, (digit) => {
    spend(BIG_COST);
    const code = digit.codePointAt(0) ?? 0;
    let before = 0;
    while (/\p{Nd}/u.test(String.fromCodePoint(code - before - 1))) before++;
    return String(before % 10);
  });
}
