import { LIMITS } from '../../../base/limits.js';
import { fixed, general, isNegative, magnitude, printFloat, scientific } from './decimal.js';
import { toBigInt, toFloat, tooLarge } from './numbers.js';
import { spend } from './run.js';
import { expected, isInteger, type Numeric } from './values.js';

const RADIXES = new Map([
  ['b', 2],
  ['o', 8],
  ['d', 10],
  ['x', 16],
]);

interface FormattedNumber {
  sign: string;
  digits: string;
}

/** What `%` and `.format()` share. `type` is their letter, and `plus` what stands for the sign of a positive number. */
export function formatNumber(
  value: Numeric,
  type: string,
  precision: number | undefined,
  plus: string,
): FormattedNumber {
  if (precision !== undefined && precision > LIMITS.templateNumberDigits) tooLarge();
  const lower = type.toLowerCase();
  const radix = RADIXES.get(lower);
  if (radix && !isInteger(value)) expected('an integer', value);
  const digits = radix
    ? magnitude(toBigInt(value))
        .toString(radix)
        .padStart(precision ?? 0, '0')
    : floatDigits(Math.abs(toFloat(value)), lower, precision ?? 6);
  spend(digits.length ** 2);
  return {
    sign: (radix ? toBigInt(value) < 0n : isNegative(toFloat(value))) ? '-' : plus,
    digits: type === lower ? digits : digits.toUpperCase(),
  };
}

function floatDigits(value: number, type: string, precision: number): string {
  if (type === '%') return `${floatDigits(value * 100, 'f', precision)}%`;
  if (!type || !Number.isFinite(value)) return printFloat(value);
  if (type === 'f') return fixed(value, precision);
  return type === 'e' ? scientific(value, precision) : general(value, precision || 1);
}
