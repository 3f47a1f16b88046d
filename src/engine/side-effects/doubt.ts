// Nothing unapproved may rest on what an agent did not clearly say: a field that a template had to guess, one of an
// unchecked answer, or a confidence that came only with a restating. The first such doubt stands for the rest of the run.
import { partsOf } from '../../base/values.js';
import { isAgentName } from '../../pipeline/executor-schemas.js';
import { printValue } from '../../pipeline/template/index.js';
import { type Guess, guessesIn, noteTextAs, noteUnequal } from '../../pipeline/template/runtime/guesses.js';
import { printsName } from '../../pipeline/template/typed-operands.js';
import type { Variables } from '../../pipeline/template/types.js';
import { overReferences, requestReferences } from '../../pipeline/reads.js';
import type { Condition, End, Entry, FanOut, Loop, Pipeline, Route, Step } from '../../pipeline/types.js';
import { allEntries, holdsApproval, holdsSideEffect } from '../../pipeline/walk.js';
import { COMMON_FIELDS } from '../answers/prompts.js';
import { renderStep } from '../approvals/preview.js';
import type { Output } from '../result.js';
import type { Scope } from '../scope.js';
import { answerFinder } from './find-answer.js';
import { writtenTarget } from './target.js';

/** Called only if there is a guess, since it walks the outputs. */
type Finder = () => ReturnType<typeof answerFinder>;

export const SURER = 'gave its confidence only when asked to restate its answer';

/** Why the step may be sent only if somebody approves. An undo needs nobody. */
export function doubtAbout(step: Step, scope: Scope, variables: Variables): string | null {
  const { run } = scope;
  const { undoes, target } = step.safeguards;
  if (undoes !== null) return null;
  const read = [...requestReferences(step), ...(target?.references ?? [])];
  const guesses = guessesIn(run.uncheckedOutputs, () => [
    renderStep(step, step.name, variables, run.host.masker),
    writtenTarget(step, variables),
  ]);
  noteGuesses(guesses.filter(isTested), () => answerFinder(read, step, scope, variables), scope, variables, false);
  return run.doubt;
}

export function noteSurer(path: string, { run }: Scope): void {
  run.doubt ??= `"${path}" ${SURER}`;
}

/** The step's guardrail was met by this output, and whatever follows relies on that. */
export function noteGuardrail(step: Step, output: Output, scope: Scope, variables: Variables): void {
  const { expect } = step.guardrail;
  if (!expect || !isAgentName(step.executor)) return;
  // A guardrail often only insists that a text is there.
  const guesses = guessesIn(scope.run.uncheckedOutputs, () => expect.test({ ...variables, output })).filter(
    ({ isAnyText }) => !isAnyText,
  );
  const answerOf = ({ holder }: Guess): Step | undefined => (partsOf(output).includes(holder) ? step : undefined);
  noteGuesses(guesses, () => answerOf, scope, variables, false);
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
  const guesses = guessesIn(scope.run.uncheckedOutputs, () =>
    entry.kind === 'route' && condition === entry.on
      ? noteCase(entry, expression.evaluate(variables, { strict }))
      : expression.test(variables, { strict }),
  );
  if (guesses.length === 0) return;
  const isQuiet =
    taken === 'rest' ||
    countEnds(taken, 'stopped') > 0 ||
    countEnds(taken, 'escalated') < countEnds([entry], 'escalated');
  noteGuesses(guesses, () => answerFinder(expression.references, entry, scope, variables), scope, variables, isQuiet);
}

/** A route compares its value with each case, so "unknown" is a value like any other, unless they ask for yes or no. */
function noteCase({ cases }: Route, value: unknown): void {
  if (cases.has(printValue(value))) return;
  if (cases.has('true') || cases.has('false')) noteTextAs('clear yes or no', value);
  noteUnequal(value, [...cases.keys()]);
}

/** The same for an `over` that chooses its items. `list` works it out again. */
export function noteUnansweredItems(
  entry: FanOut | Loop,
  list: () => unknown[],
  scope: Scope,
  variables: Variables,
): void {
  const isGuard = holdsEnd(entry) || holdsApproval(entry);
  if (!isGuard && !holdsSideEffect(entry)) return;
  let count = 0;
  const guesses = guessesIn(scope.run.uncheckedOutputs, () => (count = list().length))
    // An item of a YAML list that prints a missing value is null, which a side effect refuses.
    .filter((guess) => entry.over.form !== 'list' || isTested(guess))
    // An item that was left out is not acted on, but nor does it reach an `end` or an approval.
    .filter(({ isDropped }) => isGuard || (count > 0 && !isDropped));
  const finder: Finder = () => answerFinder(overReferences(entry.over), entry, scope, variables);
  noteGuesses(guesses, finder, scope, variables, countEnds([entry], 'escalated') > 0);
}

/** `isQuiet` says that another answer might have called somebody. */
function noteGuesses(guesses: Guess[], finder: Finder, scope: Scope, variables: Variables, isQuiet: boolean): void {
  if (guesses.length === 0) return;
  const { run } = scope;
  const answerOf = finder();
  for (const guess of guesses) {
    if (run.doubt && (!isQuiet || run.unheard)) return;
    const answer = answerOf(guess);
    if (!answer || isMeantAsText(guess, run.pipeline)) continue;
    const step = String(variables.current_step);
    const what = `${guess.due ? `${guess.due} as ` : ''}"${String(guess.keys.at(-1))}"`;
    const doubt = run.host.masker.text(`"${answer.name}" gave no ${what} for "${step}" to go by`);
    run.doubt ??= doubt;
    // A pipeline that only reports may well ask whether there is any text.
    if (!isQuiet || guess.isAnyText) continue;
    run.unheard ??= { step, action: 'escalate', reason: `${doubt}, so a person must judge`, reach: 'run' };
  }
}

/** Fields have no declared types. One that the pipeline prints is text, and one that it only tests is a yes or no. */
function isMeantAsText({ keys, due, isAnyText }: Guess, { templates }: Pipeline): boolean {
  const field = String(keys.at(-1));
  if (COMMON_FIELDS.includes(field) && (isAnyText || due === 'usable value' || due === 'checked finding')) return true;
  return isAnyText === true && templates.some((source) => printsName(source, field));
}

const isTested = (guess: Guess): boolean => guess.isTested === true;

const holdsEnd = (entry: Entry): boolean => [...allEntries([entry])].some(({ kind }) => kind === 'end');

const countEnds = (entries: readonly Entry[], status: End['status']): number =>
  [...allEntries(entries)].filter((each) => each.kind === 'end' && each.status === status).length;
