// A time as people type it: a span back from now, a date, or a date and a time.
import { isoTime, UNIT_SECONDS } from './text.js';

const AGO = /^(\d+)([smhdw])$/;
// A `+` that was not escaped in the address arrives as a space.
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(?: ?(?:Z|UTC)|([-+ ])(\d\d:?\d\d))?)?$/i;

/** In milliseconds since the epoch; NaN if it is no time. With no offset it is in UTC, as tocsin prints times. */
export function timeOf(text: string, now: number): number {
  const [, count, unit = ''] = AGO.exec(text) ?? [];
  if (count) return now - Number(count) * (UNIT_SECONDS[unit] ?? NaN) * 1000;
  const [, day = '', time = '00:00', sign, offset] = TIME.exec(text) ?? [];
  // `Date.parse` would take 31 February.
  if (Number.isNaN(Date.parse(day)) || !isoTime(Date.parse(day)).startsWith(day)) return NaN;
  return Date.parse(`${day}T${time}${offset ? (sign === '-' ? '-' : '+') + offset : 'Z'}`);
}
