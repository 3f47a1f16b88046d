// Refuses a `min_precision` that could not keep its promise where it stands.
import { isScoredStep } from '../prompt-key.js';
import { listSideEffects, isAlwaysApproved } from '../side-effects.js';
import type { Entry } from '../types.js';
import { allEntries, precisionGates } from '../walk.js';
import type { Compilation } from './scope.js';

export const NO_SCORE = 'there is no score here to judge; put it on an agent step, or on a group of them';

export function checkMinPrecision(steps: Entry[], { places }: Compilation): void {
  const gated = precisionGates(steps);
  if (gated.length === 0) return;
  const unapproved = listSideEffects({ steps }).filter((effect) => !isAlwaysApproved(effect));
  for (const entry of gated) {
    const report = (key: string, message: string): void => places.get(entry)?.at(key).report(message);
    const held = new Set(allEntries([entry]));
    const acting = unapproved.find(({ step }) => held.has(step))?.step.name;
    if (![...held].some(isScoredStep)) report('min_precision', NO_SCORE);
    else if (acting !== undefined) {
      const cure = 'put min_precision on a step that only reads, before it';
      report('min_precision', `"${acting}" is a side effect, and would be sent before this gate judges; ${cure}`);
    }
    if (entry.gate.on_low_confidence === 'proceed') {
      const cure = 'to collect marks without a gate, leave min_precision out';
      report('on_low_confidence', `proceed would pass the answers that min_precision holds back; ${cure}`);
    }
    if (entry.kind === 'step' && entry.on_error === 'continue') {
      report('on_error', 'continue would go past min_precision with no answer at all; use stop or retry');
    }
  }
}
