// What the audit log is told of a side effect.
import type { Step } from '../../pipeline/types.js';
import type { Attempt } from '../answers/reply.js';
import type { Destination } from '../executor.js';
import type { SideEffectFacts, SideEffectResult, StepRequest } from '../host.js';
import { approvalsGiven, type Scope } from '../scope.js';
import { shown } from '../shown.js';

export function factsOf(
  { safeguards }: Step,
  scope: Scope,
  { step, executor, prompt, config }: StepRequest,
  destination: Destination | null,
): SideEffectFacts {
  const approved_by = [...new Set(approvalsGiven(scope).flatMap(({ by }) => by))];
  const { undoes } = safeguards;
  const facts = { step, executor, prompt, config, destination: destination?.text ?? null, approved_by, undoes };
  return shown(facts, scope.run.seen);
}

/** `attempt` is null if the run was suspended after the intent was written. */
export function loggedOutcome(attempt: Attempt | null): Pick<SideEffectResult, 'outcome' | 'reason'> {
  switch (attempt?.is) {
    case undefined:
      return { outcome: 'denied', reason: 'a pause or a shutdown came first, so it waits to be sent' };
    case 'refused':
      return { outcome: 'denied', reason: attempt.reason };
    case 'halted':
      return attempt.wasSent
        ? { outcome: 'unknown', reason: 'it was sent, and its run did not wait for the answer' }
        : { outcome: 'denied', reason: 'its run or branch was ending, so it was not sent' };
    case 'error':
      return { outcome: attempt.notSent ? 'failed' : 'unknown', reason: attempt.error };
    case 'invalid':
      return { outcome: 'unknown', reason: `the answer is invalid: ${attempt.problem}` };
    case 'output': {
      if (attempt.noLook) return { outcome: 'unknown', reason: attempt.noLook };
      const { summary } = attempt.output;
      return { outcome: 'done', reason: typeof summary === 'string' ? summary : null };
    }
  }
}
