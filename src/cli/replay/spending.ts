import { addUsage } from '../../engine/budget.js';
import { addCost, type Cost, costOfCall, NO_COST } from '../../engine/cost/cost.js';
import { priceOf, type Prices } from '../../engine/cost/prices.js';
import type { Usage } from '../../engine/executor.js';
import type { Progress } from '../../engine/result.js';

export type Spent = Usage & Cost;

/** Tokens, and their cost at today's prices. */
export class Spending {
  private usage: Usage = { input_tokens: 0, output_tokens: 0 };
  private cost = NO_COST;

  constructor(private readonly prices: Prices) {}

  get total(): Spent {
    return { ...this.usage, ...this.cost };
  }

  add(model: string | undefined, usage: Usage | undefined): void {
    this.usage = addUsage(this.usage, usage ?? {});
    this.cost = addCost(this.cost, costOfCall(priceOf(this.prices, model, usage), model));
  }

  addRun({ usage, steps }: Progress): void {
    for (const [model, used] of Object.entries(usage.by_model)) this.add(model, used);
    // An agent that did not say what it used is not free.
    for (const { kind, cost, usage, model } of steps) if (kind === 'step' && cost && !usage) this.add(model, undefined);
  }
}
