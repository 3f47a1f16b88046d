import { score as showScore } from '../base/lines.js';
import type { ScoredEntry } from '../pipeline/prompt-key.js';
import type { Gate } from '../pipeline/types.js';
import type { StepResult } from './result.js';
import type { Scope } from './scope.js';
import { readStanding } from './trust/read-standing.js';
import { whyNotEarned } from './trust/standing.js';
import { endsRun, type Verdict } from './verdict.js';

const FLOAT_NOISE = 1e-9;

export function isBelow(score: number, threshold: number): boolean {
  return score < threshold - FLOAT_NOISE;
}

/** The verdict as it stands after the gate: an unsure "nothing to do" escalates. `cause` is why its score is low, if known. */
export function throughGate(
  entry: ScoredEntry,
  scope: Scope,
  record: StepResult,
  verdict: Verdict,
  cause?: string,
): Verdict | Promise<Verdict> {
  const { gate } = entry;
  const { score, output, uncheckedReason } = verdict;
  if (!gate) return verdict;
  const { confidence_threshold: threshold, min_precision: minPrecision, on_low_confidence: action } = gate;
  const ends = (how: Gate['on_low_confidence'], reason: string): Verdict =>
    how === 'proceed' ? verdict : { ...endsRun(record.step, how, reason, gate.on_abort), score, output };
  if (score === null) {
    return minPrecision === null ? verdict : ends('escalate', 'it gave no confidence, which min_precision needs');
  }
  if (minPrecision === null || threshold > 0) record.confidence_threshold = threshold;
  if (uncheckedReason) return ends(action, uncheckedReason);
  if (isBelow(score, threshold)) {
    const below = `confidence ${Number(showScore(score, threshold))} is below ${threshold}`;
    return ends(action, verdict.whyUnanswered ?? (cause ? `${below}: ${cause}` : below));
  }
  if (minPrecision === null) return verdict;

  return readStanding(entry, scope, record, { score, minPrecision }).then((standing) => {
    if ('error' in standing) return ends('escalate', `its marks could not be read: ${standing.error}`);
    const earned = standing.threshold;
    record.track_record = standing;
    if (earned !== null) record.confidence_threshold = Math.max(threshold, earned);
    if (standing.missing === 0) return verdict;
    // With no earned score the answer is unproven rather than weak, and an abort could drop every alert unseen.
    return ends(earned === null ? 'escalate' : action, whyNotEarned(standing, showScore(score, earned)));
  });
}
