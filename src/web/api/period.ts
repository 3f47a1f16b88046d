// The `since` and `until` of lists.
import { z } from 'zod';
import { UNIT_SECONDS } from '../../base/text.js';
import { Refusal } from '../../incidents/refusal.js';

const AGO = /^(\d{1,5})([smhdw])$/;
// A `+` that was not escaped in the address arrives as a space.
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(?: ?(?:Z|UTC)|([-+ ])(\d\d:?\d\d))?)?$/i;

/** NaN if it is no time. */
function timeOf(text: string, now: number): number {
  const [, count, unit = ''] = AGO.exec(text) ?? [];
  if (count) return now - Number(count) * (UNIT_SECONDS[unit] ?? NaN) * 1000;
  const [, day, time = '00:00', sign, offset] = TIME.exec(text) ?? [];
  // `Date.parse` would take 31 February.
  if (!z.iso.date().safeParse(day).success) return NaN;
  return Date.parse(`${day}T${time}${offset ? (sign === '-' ? '-' : '+') + offset : 'Z'}`);
}

const FORMS = 'a time such as 2026-03-31T03:00:00Z, a date, or a span back from now such as 12h or 7d';
const bound = z.string().trim().optional();

export const period = {
  since: bound.describe('From this time on: ISO 8601, in UTC unless it has an offset, or a span such as `12h`.'),
  until: bound.describe('Before this time. A date alone means the start of that day.'),
};

export type Period<Bound = number> = Record<'since' | 'until', Bound | undefined>;

/** In milliseconds since the epoch. */
export function periodOf(given: Partial<Period<string>>, now: number): Period {
  const [from, to] = (['since', 'until'] as const).map((name) => {
    const time = given[name] ? timeOf(given[name], now) : undefined;
    if (Number.isNaN(time)) throw new Refusal('invalid', `${name}: must be ${FORMS}`);
    return time;
  });
  if ((from ?? -Infinity) > (to ?? Infinity)) throw new Refusal('invalid', 'until: it is before since');
  return { since: from, until: to };
}
