// JavaScript's toFixed and toPrecision round halves up and Python rounds them to even, so this works on exact fractions.
import { spend } from './run.js';

type Fraction = [numerator: bigint, denominator: bigint];

export function fractionOf(value: number | bigint): Fraction {
  if (typeof value === 'bigint') return [value, 1n];
  let doublings = 0;
  for (; !Number.isInteger(value); doublings++) value *= 2;
  spend(doublings * 4);
  return [BigInt(value), 1n << BigInt(doublings)];
}

export function magnitude(value: bigint): bigint {
  return value < 0n ? -value : value;
}

/** The float nearest to a fraction. */
export function quotient(numerator: bigint, denominator: bigint): number {
  const places = Math.max(0, 60 + String(denominator).length - String(numerator).length);
  return Number(`${(numerator * 10n ** BigInt(places)) / denominator}e-${places}`);
}

/** The size of a finite value in units of its last kept decimal place. */
export function roundedUnits(value: number | bigint, places: number): bigint {
  const [top, bottom] = fractionOf(value);
  const numerator = magnitude(top) * 10n ** BigInt(Math.max(places, 0));
  const denominator = bottom * 10n ** BigInt(Math.max(-places, 0));
  const units = numerator / denominator;
  const twiceTheRest = (numerator % denominator) * 2n;
  return twiceTheRest > denominator || (twiceTheRest === denominator && units % 2n === 1n) ? units + 1n : units;
}

/** `%f`, without the sign. */
export function fixed(value: number, places: number): string {
  const digits = String(roundedUnits(value, places)).padStart(places + 1, '0');
  return places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`;
}

/** `%e`, without the sign. */
export function scientific(value: number, places: number): string {
  const exponent = exponentOf(value.toExponential(40));
  const digits = String(roundedUnits(value, places - exponent)).padEnd(places + 1, '0');
  const decimals = places === 0 ? '' : `.${digits.slice(1, places + 1)}`;
  // Rounding 9.99 up adds a digit.
  return withExponent(digits.charAt(0) + decimals, exponent + digits.length - places - 1);
}

/** `%g`, without the sign. */
export function general(value: number, significant: number): string {
  const short = scientific(value, significant - 1);
  const exponent = exponentOf(short);
  const text = exponent < -4 || exponent >= significant ? short : fixed(value, significant - 1 - exponent);
  return text.includes('.') ? text.replace(/\.?0*(?=e|$)/, '') : text;
}

/** As Python prints a float: 3.0, 1e-05, 1e+16, inf. */
export function printFloat(value: number): string {
  if (!Number.isFinite(value))
    return String(value)
      .slice(0, value < 0 ? 4 : 3)
      .toLowerCase();
  if (value === 0) return Object.is(value, 0) ? '0.0' : '-0.0';
  if (Math.abs(value) >= 1e-4 && Math.abs(value) < 1e16) return Number.isInteger(value) ? `${value}.0` : String(value);
  const text = value.toExponential();
  return withExponent(text.slice(0, text.indexOf('e')), exponentOf(text));
}

export function isNegative(value: number): boolean {
  return value < 0 || Object.is(value, -0);
}

function exponentOf(text: string): number {
  return Number(text.slice(text.indexOf('e') + 1));
}

function withExponent(digits: string, exponent: number): string {
  return `${digits}e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;
}
