// How each pipeline did over a period. It reads only daily totals, so it takes no longer with many runs.
import { z } from 'zod';
import { DAY_MS, startOfDay } from '../../base/clock.js';
import { isoTime } from '../../base/text.js';
import { groupBy } from '../../base/values.js';
import { addCost, type Cost, costOfCall, NO_COST } from '../../engine/cost/cost.js';
import { totalsBetween } from '../../store/queries/daily-totals.js';
import { markedRunsBetween } from '../../store/queries/marks.js';
import { Refusal } from '../refusal.js';
import type { Service } from '../service.js';
import { spentToday } from './spending.js';

const USUAL_DAYS = 30;
const UNPRICED = 'unpriced ';

const date = z.iso.date('must be a date, such as 2026-03-31').optional();
export const periodSchema = z.strictObject({
  from: date.describe(`The first day, in UTC. By default the period has ${USUAL_DAYS} days.`),
  to: date.describe('The last day. By default today.'),
});

export interface Waits {
  count: number;
  mean_seconds: number | null;
}

export interface Figures {
  marked_runs: { right: number; wrong: number };
  cost: Cost;
  /** The runs that asked a priced model. */
  priced_runs: number;
  acknowledgements: Waits;
  decisions: Waits;
  expired_approvals: number;
}

export interface Report {
  from: string;
  to: string;
  pipelines: (Figures & { pipeline: string })[];
  total: Figures;
  /** Null without `budget.daily_cost`. */
  daily_budget: { limit: number; spent_today: number } | null;
}

type Totals = Awaited<ReturnType<typeof totalsBetween>>;
type Marked = Awaited<ReturnType<typeof markedRunsBetween>>;

export const dateOf = (time: number): string => isoTime(time).split('T')[0] ?? '';

/** It lists the pipelines that are `serving`, and any other that has figures in the period. */
export async function reportOf(
  { store, clock, config }: Service,
  serving: { name: string }[],
  period: z.output<typeof periodSchema>,
): Promise<Report> {
  const now = clock.now();
  const to = period.to ? Date.parse(period.to) : startOfDay(now);
  const from = period.from ? Date.parse(period.from) : to - (USUAL_DAYS - 1) * DAY_MS;
  if (from > to) throw new Refusal('invalid', `the period ends on ${dateOf(to)}, before it begins on ${dateOf(from)}`);
  const days = { from, before: to + DAY_MS };
  const [totals, marked] = await Promise.all([totalsBetween(store, days), markedRunsBetween(store, days)]);
  const totalsOf = groupBy(totals, ({ pipeline }) => pipeline);
  const markedOf = groupBy(marked, ({ pipeline }) => pipeline);
  const names = new Set([...serving.map(({ name }) => name), ...totalsOf.keys(), ...markedOf.keys()]);
  const limit = config.budget.daily_cost;
  return {
    from: dateOf(from),
    to: dateOf(to),
    pipelines: [...names]
      .sort()
      .map((pipeline) => ({ pipeline, ...figuresOf(totalsOf.get(pipeline), markedOf.get(pipeline)) })),
    total: figuresOf(totals, marked),
    daily_budget: limit === undefined ? null : { limit, spent_today: await spentToday(store, now) },
  };
}

function figuresOf(totals: Totals = [], marked: Marked = []): Figures {
  const added = <Row>(rows: Row[], read: (row: Row) => number): number => rows.reduce((sum, row) => sum + read(row), 0);
  const total = (wanted: Totals[number]['measure'], column: 'count' | 'sum'): number =>
    added(totals, (row) => (row.measure === wanted ? row[column] : 0));
  const waits = (measure: 'acknowledged' | 'decided'): Waits => {
    const count = total(measure, 'count');
    return { count, mean_seconds: count > 0 ? Math.round(total(measure, 'sum') / count) / 1000 : null };
  };
  const unpriced = totals
    .filter(({ measure }) => measure.startsWith(UNPRICED))
    .map(({ measure }) => costOfCall(null, JSON.parse(measure.slice(UNPRICED.length)) as string));
  return {
    marked_runs: { right: added(marked, (row) => row.right_runs), wrong: added(marked, (row) => row.wrong_runs) },
    cost: [costOfCall(total('cost', 'sum')), ...unpriced].reduce(addCost, NO_COST),
    priced_runs: total('cost', 'count'),
    acknowledgements: waits('acknowledged'),
    decisions: waits('decided'),
    expired_approvals: total('expired', 'count'),
  };
}
