import { isMasked, MASK } from '../../base/masker.js';
import type { Entry, Route } from '../../pipeline/types.js';
import { printValue } from '../../pipeline/template/index.js';
import type { Variables } from '../../pipeline/template/types.js';
import { FatalError, rendering } from '../errors.js';
import type { StepResult } from '../result.js';
import { type Scope, variablesAt } from '../scope.js';
import { noteUnanswered } from '../side-effects/doubt.js';
import type { Verdict } from '../verdict.js';
import { runSequence } from './sequence.js';

export function runRoute(route: Route, scope: Scope, record: StepResult): Promise<Verdict> {
  const variables = variablesAt(scope, record.step);
  const taken = chooseCase(route, variables);
  noteUnanswered(route, route.on, taken, scope, variables);
  return runSequence(taken, scope);
}

export function chooseCase(route: Route, variables: Variables): Entry[] {
  const { expression, strict } = route.on;
  const value = rendering('on', strict, (options) => printValue(expression.evaluate(variables, options)));
  if (isMasked(value)) throw new FatalError(`on: its value was masked as ${MASK}, so the real one is not known`);
  const chosen = route.cases.get(value) ?? route.default;
  if (!chosen) throw new Error(`no case matches ${JSON.stringify(value)}, and there is no default`);
  return chosen;
}
