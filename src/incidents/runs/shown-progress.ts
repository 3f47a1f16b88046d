// A run's stored steps, with what people need to read them rightly.
import { costOfWork } from '../../engine/cost/call-cost.js';
import { addCost } from '../../engine/cost/cost.js';
import type { Progress, StepResult, StepStatus } from '../../engine/result.js';

const ENDED_EARLY: StepStatus[] = ['escalated', 'aborted', 'stopped'];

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

/**
 * A group or loop that was ended from inside never joins its scores, so it and all around it would leave out the very
 * score that ended them.
 */
function withInnerScores(steps: StepResult[]): StepResult[] {
  /** By parent: the lowest score among its steps that ended early. */
  const lowest = new Map<string | null, number>();
  return steps.map((stored) => {
    const inner = lowest.get(stored.step);
    lowest.delete(stored.step);
    if (!ENDED_EARLY.includes(stored.status)) return stored;
    const hasJoined = (stored.kind === 'parallel' || stored.kind === 'fan_out') && stored.output !== null;
    const step =
      inner === undefined || hasJoined ? stored : { ...stored, confidence: Math.min(inner, stored.confidence ?? 1) };
    if (step.confidence !== null) lowest.set(step.parent, Math.min(step.confidence, lowest.get(step.parent) ?? 1));
    return step;
  });
}
