// A run's stored steps, with what people need to read them rightly.
import { costOfWork } from '../../engine/cost/call-cost.js';
import { addCost } from '../../engine/cost/cost.js';
import { withInnerScores } from '../../engine/inner-scores.js';
import type { Progress } from '../../engine/result.js';

export function shownProgress(progress: Progress): Progress {
  return withCosts({ ...progress, steps: withInnerScores(progress.steps) });
}

/** A result that was stored before there were prices has tokens and no cost, and must not pass for free. */
function withCosts(progress: Progress): Progress {
  if (progress.cost) return progress;
  const steps = progress.steps.map((step) => {
    const cost = costOfWork({ model: step.model, usage: step.usage });
    return cost ? { ...step, cost } : step;
  });
  const costs = steps.flatMap(({ cost }) => cost ?? []);
  return costs.length > 0 ? { ...progress, steps, cost: costs.reduce(addCost) } : progress;
}
