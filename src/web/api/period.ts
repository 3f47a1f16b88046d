// The `since` and `until` of lists.
import { z } from 'zod';
import { timeOf } from '../../base/typed-time.js';
import { Refusal } from '../../incidents/refusal.js';

const FORMS = 'a time such as 2026-03-31T03:00:00Z, a date, or a span back from now such as 12h or 7d';
const bound = z.string().trim().optional();

export const period = {
  since: bound.describe('From this time on: ISO 8601, in UTC unless it has an offset, or a span such as `12h`.'),
  until: bound.describe('Before this time. A date alone means the start of that day.'),
};

type Period<Bound = number> = Record<'since' | 'until', Bound | undefined>;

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
