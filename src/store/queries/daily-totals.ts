// What each pipeline's days add up to. Retention leaves it alone.
import { startOfDay } from '../../base/clock.js';
import { newId } from '../../base/ids.js';
import { sql as raw } from '../kysely.js';
import { command, type Params, query, queryOne, statement } from '../query.js';
import type { Tx } from '../store.js';
import type { DailyTotal } from '../tables.js';

const addToFreePart = statement((sql, p: Params<Omit<DailyTotal, 'part'>>, { forUpdateIfFree }) => {
  const isOfTotal = raw<boolean>`day = ${p.day} and pipeline = ${p.pipeline} and measure = ${p.measure}`;
  const free = sql.selectFrom('daily_totals').select('part').where(isOfTotal).limit(1).modifyEnd(forUpdateIfFree);
  return sql
    .updateTable('daily_totals')
    .set({ count: raw`count + ${p.count}`, sum: raw`sum + ${p.sum}` })
    .where(isOfTotal)
    .where('part', '=', free);
});

const insertPart = command((sql, p: Params<DailyTotal>) =>
  sql
    .insertInto('daily_totals')
    .values({ day: p.day, pipeline: p.pipeline, measure: p.measure, part: p.part, count: p.count, sum: p.sum }),
);

/** It never waits for another transaction: if all of a total's parts are locked, it adds one. */
export async function addToDailyTotal(tx: Tx, now: number, more: Omit<DailyTotal, 'day' | 'part'>): Promise<void> {
  const total = { ...more, day: startOfDay(now) };
  if ((await addToFreePart(tx, total)) === 0) await insertPart(tx, { ...total, part: newId() });
}

export const costOfDay = queryOne((sql, p: Params<{ day: number }>) =>
  sql
    .selectFrom('daily_totals')
    .select(raw<number | null>`sum(sum)`.as('sum'))
    .where('day', '=', p.day)
    .where('measure', '=', 'cost'),
);

/** Over the days that begin at `from` or later and before `before`. */
export const totalsBetween = query((sql, p: Params<{ from: number; before: number }>) =>
  sql
    .selectFrom('daily_totals')
    .select([
      'pipeline',
      'measure',
      raw<number>`cast(sum(count) as integer)`.as('count'),
      raw<number>`sum(sum)`.as('sum'),
    ])
    .where('day', '>=', p.from)
    .where('day', '<', p.before)
    .groupBy(['pipeline', 'measure']),
);
