import type { StepResult, StepStatus } from './result.js';

const ENDED_EARLY: StepStatus[] = ['escalated', 'aborted', 'stopped'];

/**
 * A group or loop that was ended from inside never joins its scores, so it and all around it would leave out the very
 * score that ended them.
 */
export function withInnerScores(steps: StepResult[]): StepResult[] {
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
