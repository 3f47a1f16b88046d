import type { If } from '../../pipeline/types.js';
import { isMet } from '../errors.js';
import type { StepResult } from '../result.js';
import { type Scope, variablesAt } from '../scope.js';
import type { Verdict } from '../verdict.js';
import { runSequence } from './sequence.js';

export function runIf(entry: If, scope: Scope, record: StepResult): Promise<Verdict> {
  const isTrue = isMet('condition', entry.condition, variablesAt(scope, record.step));
  return runSequence(isTrue ? entry.then : entry.else, scope);
}
