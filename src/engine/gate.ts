import type { Gate } from '../pipeline/types.js';
import type { StepResult } from './result.js';
import { endsRun, type Verdict } from './verdict.js';

const FLOAT_NOISE = 1e-9;

export function isBelow(score: number, threshold: number): boolean {
  return score < threshold - FLOAT_NOISE;
}

/** The verdict as it stands after the gate: an unsure "nothing to do" escalates. */
export function throughGate(gate: Gate | null, record: StepResult, verdict: Verdict): Verdict {
  const { score, output, uncheckedReason } = verdict;
  if (!gate || score === null) return verdict;
  const { confidence_threshold: threshold, on_low_confidence: action } = gate;
  record.confidence_threshold = threshold;
  if (action === 'proceed' || !(uncheckedReason || isBelow(score, threshold))) return verdict;
  const rounded = Number(score.toFixed(3));
  const reason = uncheckedReason ?? `confidence ${rounded < threshold ? rounded : score} is below ${threshold}`;
  return { ...endsRun(record.step, action, reason, gate.on_abort), score, output };
}
