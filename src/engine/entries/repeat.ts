import { plural } from '../../base/text.js';
import type { Repeat } from '../../pipeline/types.js';
import { isMet } from '../errors.js';
import { delay } from '../replay/delay.js';
import type { StepResult } from '../result.js';
import { journalKey, type Scope, variablesAt } from '../scope.js';
import { noteUnanswered } from '../side-effects/doubt.js';
import { goesOn, type Verdict } from '../verdict.js';
import { runSequence } from './sequence.js';

/** Its verdict is the last round's, as `steps.<step>` is the latest. */
export async function runRepeat(repeat: Repeat, scope: Scope, record: StepResult): Promise<Verdict> {
  for (let index = 0; index < repeat.max_iterations; index++) {
    const round: Scope = {
      ...scope,
      locals: { ...scope.locals, repeat_index: index },
      rounds: [...scope.rounds, index],
      // An approval in one round says nothing about the next.
      consents: [...scope.consents],
    };
    if (index > 0) await delay(round, journalKey(round, 'delay', record.step), repeat.delay_seconds * 1000);
    const verdict = await runSequence(repeat.steps, round);
    const variables = variablesAt(round, record.step);
    const isDone = !goesOn(verdict) || isMet('until', repeat.until, variables);
    if (isDone && goesOn(verdict)) noteUnanswered(repeat, repeat.until, 'rest', round, variables);
    // The last round's approvals stand before whatever follows.
    if (isDone || index === repeat.max_iterations - 1) {
      scope.consents.push(...round.consents.slice(scope.consents.length));
    }
    if (isDone) return verdict;
  }
  const tries = plural(repeat.max_iterations, 'iteration');
  throw new Error(`until (${repeat.until.expression.source}) was still false after ${tries} (max_iterations)`);
}
