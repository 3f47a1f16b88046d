import type { Entry } from '../../pipeline/types.js';
import { isMet } from '../errors.js';
import type { StepResult } from '../result.js';
import { innerScope, type Scope, variablesAt } from '../scope.js';
import { noteUnanswered } from '../side-effects/doubt.js';
import { SKIPPED, type Verdict } from '../verdict.js';
import { runApproval } from './approval.js';
import { runEnd } from './end.js';
import { runFanOut } from './fan-out.js';
import { runIf } from './if.js';
import { runLoop } from './loop.js';
import { runParallel } from './parallel.js';
import { runRepeat } from './repeat.js';
import { runRoute } from './route.js';
import { runStep } from './step.js';
import { trackEntry } from './track.js';
import { runUse } from './use.js';
import { readRelated, readsRelated } from './read-related.js';

/** `name` is empty for a step that is a whole `fan_out` branch, whose path is the branch's. */
export function runEntry(entry: Entry, scope: Scope, name: string = entry.name): Promise<Verdict> {
  const run = (record: StepResult): Verdict | Promise<Verdict> =>
    isWanted(entry, scope, record) ? runKind(entry, scope, record) : SKIPPED;
  return trackEntry(entry, scope, name, (record) =>
    readsRelated(entry, scope) ? readRelated(scope, record.step).then(() => run(record)) : run(record),
  );
}

function isWanted(entry: Entry, scope: Scope, record: StepResult): boolean {
  if (!entry.when) return true;
  const variables = variablesAt(scope, record.step);
  const isTrue = isMet('when', entry.when, variables);
  noteUnanswered(entry, entry.when, isTrue ? [entry] : [], scope, variables);
  return isTrue;
}

function runKind(entry: Entry, scope: Scope, record: StepResult): Verdict | Promise<Verdict> {
  switch (entry.kind) {
    case 'step':
      return runStep(entry, scope, record);
    case 'approval':
      scope.run.hasAsked = true;
      return runApproval(entry, scope, record);
    case 'end':
      return runEnd(entry, scope, record);
    case 'parallel':
      return runParallel(entry, innerScope(scope, record), record);
    case 'fan_out':
      return runFanOut(entry, innerScope(scope, record), record);
    case 'loop':
      return runLoop(entry, innerScope(scope, record), record);
    case 'if':
      return runIf(entry, innerScope(scope, record), record);
    case 'route':
      return runRoute(entry, innerScope(scope, record), record);
    case 'use':
      return runUse(entry, innerScope(scope, record));
    case 'repeat':
      return runRepeat(entry, innerScope(scope, record), record);
  }
}
