import { addUsage } from '../../engine/budget.js';
import type { Usage } from '../../engine/executor.js';
import type { Progress } from '../../engine/result.js';

/** Tokens, by model. */
export class Spending {
  private readonly byModel = new Map<string, Usage>();

  add(model: string = 'unknown', usage: Usage | undefined): void {
    if (usage) this.byModel.set(model, addUsage(this.byModel.get(model), usage));
  }

  addRun({ usage }: Progress): void {
    for (const [model, used] of Object.entries(usage.by_model)) this.add(model, used);
  }

  get total(): Usage {
    return [...this.byModel.values()].reduce(addUsage, { input_tokens: 0, output_tokens: 0 });
  }
}
