// What all runs have spent on models, by day.
import { startOfDay } from '../../base/clock.js';
import { messageOf } from '../../base/text.js';
import type { Cost } from '../../engine/cost/cost.js';
import type { DailyBudget } from '../../engine/cost/daily-budget.js';
import { rounded } from '../../engine/cost/prices.js';
import { addToDailyTotal, costOfDay } from '../../store/queries/daily-totals.js';
import type { Db, Tx } from '../../store/store.js';
import type { Service } from '../service.js';

export async function spentToday(db: Db, now: number): Promise<number> {
  return rounded((await costOfDay(db, { day: startOfDay(now) }))?.sum ?? 0);
}

export class Spending {
  readonly dailyBudget: DailyBudget | undefined;
  private readonly uncommitted = new Set<Promise<unknown>>();
  /** The day that is known to be past its budget. */
  private spentDay: number | null = null;
  /** The pipelines and models that this process has stored as unpriced on that day. */
  private noted = { day: 0, keys: new Set<string>() };

  constructor(private readonly deps: Pick<Service, 'config' | 'store' | 'clock' | 'log'>) {
    const limit = deps.config.budget.daily_cost;
    this.dailyBudget = limit === undefined ? undefined : { limit, isSpent: () => this.isSpent(limit) };
  }

  /** Counts a call, in the transaction that journals it. An unpriced model takes one write a day. */
  async count(tx: Tx, pipeline: string, { priced, unpriced }: Cost, isNewRun: boolean): Promise<void> {
    const { clock, log } = this.deps;
    const now = clock.now();
    if (unpriced.length === 0) {
      return addToDailyTotal(tx, now, { pipeline, measure: 'cost', count: Number(isNewRun), sum: priced });
    }
    if (this.noted.day !== startOfDay(now)) this.noted = { day: startOfDay(now), keys: new Set() };
    const { keys } = this.noted;
    for (const model of unpriced) {
      const key = `${pipeline} ${model}`;
      if (keys.has(key)) continue;
      await addToDailyTotal(tx, now, { pipeline, measure: `unpriced ${JSON.stringify(model)}`, count: 0, sum: 0 });
      tx.afterCommit(() => {
        if (this.dailyBudget && !keys.has(key)) {
          log.warn('budget.daily_cost does not count a call, since it is unpriced', { pipeline, model });
        }
        keys.add(key);
      });
    }
  }

  /** A call frees its slot before its cost is stored, so the next one's check waits for this. */
  expect(write: Promise<unknown>): void {
    if (!this.dailyBudget) return;
    const settled: Promise<unknown> = Promise.allSettled([write]).then(() => this.uncommitted.delete(settled));
    this.uncommitted.add(settled);
  }

  private async isSpent(limit: number): Promise<boolean> {
    const { store, clock, log } = this.deps;
    if (this.spentDay === startOfDay(clock.now())) return true;
    await Promise.all(this.uncommitted);
    const now = clock.now();
    try {
      if ((await spentToday(store, now)) < limit) return false;
    } catch (error) {
      log.warn(`an agent is asked although today's cost could not be read: ${messageOf(error)}`);
      return false;
    }
    this.spentDay = startOfDay(now);
    return true;
  }
}
