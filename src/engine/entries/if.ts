import type { If } from '../../pipeline/types.js';
import { isMet } from '../errors.js';
import type { StepResult } from '../result.js';
import { type Scope, variablesAt } from '../scope.js';
import { noteUnanswered } from '../side-effects/doubt.js';
import type { Verdict } from '../verdict.js';
import { runSequence } from './sequence.js';

export function runIf(entry: If, scope: Scope, record: StepResult): Promise<Verdict> {
  const variables = variablesAt(scope, record.step);
  const taken = isMet('condition', entry.condition, variables) ? entry.then : entry.else;
  noteUnanswered(entry, entry.condition, taken, scope, variables);
  return runSequence(taken, scope);
}
