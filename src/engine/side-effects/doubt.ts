// Nothing unapproved may rest on what an agent did not clearly say: a field that a condition had to guess, or a
// confidence that came only with a restating. The first such doubt stands for the rest of the run.
import { type Guess, guessesIn } from '../../pipeline/template/runtime/guesses.js';
import type { Reference, Variables } from '../../pipeline/template/types.js';
import { overReferences } from '../../pipeline/reads.js';
import type { Condition, Entry, FanOut, Loop, Step } from '../../pipeline/types.js';
import { allEntries, holdsApproval, holdsSideEffect } from '../../pipeline/walk.js';
import type { Scope } from '../scope.js';
import { answerFinder } from './find-answer.js';

export const SURER = 'gave its confidence only when asked to restate its answer';

/** Why the step may be sent only if somebody approves. An undo needs nobody. */
export function doubtAbout({ safeguards }: Step, { run }: Scope): string | null {
  return safeguards.undoes === null ? run.doubt : null;
}

export function noteSurer(path: string, { run }: Scope): void {
  run.doubt ??= `"${path}" ${SURER}`;
}

/** `taken` is what the entry's condition chose to run, or `rest` if it let the run go on past the entry. */
export function noteUnanswered(
  entry: Entry,
  condition: Condition,
  taken: readonly Entry[] | 'rest',
  scope: Scope,
  variables: Variables,
): void {
  const skipsApproval = taken !== 'rest' && holdsApproval(entry) && !taken.some(holdsApproval);
  if (taken !== 'rest' && !taken.some(holdsSideEffect) && !holdsEnd(entry) && !skipsApproval) return;
  const { expression, strict } = condition;
  // A route compares its value with each case, so "unknown" is a value like any other.
  const choose = entry.kind === 'route' && condition === entry.on ? expression.evaluate : expression.test;
  const guesses = guessesIn(() => choose(variables, { strict }));
  noteGuesses(guesses, expression.references, entry, scope, variables);
}

/** The same for an `over` that chooses its items. `list` works it out again. */
export function noteUnansweredItems(
  entry: FanOut | Loop,
  list: () => unknown[],
  scope: Scope,
  variables: Variables,
): void {
  const isGuard = holdsEnd(entry) || holdsApproval(entry);
  // A YAML list chooses nothing, and a side effect refuses an item of it that is missing.
  if (entry.over.form === 'list' || !(isGuard || holdsSideEffect(entry))) return;
  let count = 0;
  const guesses = guessesIn(() => (count = list().length));
  // An item that was left out is not acted on, but nor does it reach an `end` or an approval.
  const weighty = guesses.filter(({ isDropped }) => isGuard || (count > 0 && !isDropped));
  noteGuesses(weighty, overReferences(entry.over), entry, scope, variables);
}

function noteGuesses(guesses: Guess[], read: Reference[], reader: Entry, scope: Scope, variables: Variables): void {
  if (guesses.length === 0) return;
  const answerOf = answerFinder(read, reader, scope, variables);
  for (const guess of guesses) {
    const answer = answerOf(guess);
    if (!answer) continue;
    const what = `${typeof guess.value === 'string' ? 'clear yes or no as ' : ''}"${String(guess.keys.at(-1))}"`;
    scope.run.doubt ??= scope.run.host.masker.text(`"${answer.name}" gave no ${what} for a condition that tests it`);
    return;
  }
}

const holdsEnd = (entry: Entry): boolean => [...allEntries([entry])].some(({ kind }) => kind === 'end');
