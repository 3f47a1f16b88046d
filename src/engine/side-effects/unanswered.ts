// A field that an agent did not give is false in a condition. That is a guess, and nothing unapproved may rest on it.
import { overReferences, sourceOf } from '../../pipeline/reads.js';
import { TemplateError } from '../../pipeline/template/errors.js';
import { lookUp } from '../../pipeline/template/runtime/lookup.js';
import type { Expression, Variables } from '../../pipeline/template/types.js';
import type { Condition, Entry } from '../../pipeline/types.js';
import { allEntries, holdsSideEffect } from '../../pipeline/walk.js';
import type { Scope } from '../scope.js';

/** `taken` is what the entry's condition chose to run, or `rest` if it let the run go on past the entry. */
export function noteUnanswered(
  entry: Entry,
  { expression }: Condition,
  taken: readonly Entry[] | 'rest',
  scope: Scope,
  variables: Variables,
): void {
  for (const { path } of expression.references) {
    if (path.reduce<unknown>(lookUp, variables) !== undefined) continue;
    const agent = agentAsked(path, entry, scope, variables);
    if (!agent) continue;
    const leadsOn = taken === 'rest' || taken.some(holdsSideEffect) || holdsEnd(entry);
    if (leadsOn && usesMissingValue(expression, variables))
      scope.run.unanswered ??= `"${agent.name}" gave no "${path.at(-1)}" for a condition that tests it`;
    return;
  }
}

/** The agent step whose answer would hold this field, directly or in an item of a list. */
function agentAsked(path: string[], reader: Entry, scope: Scope, variables: Variables): Entry | undefined {
  const [root, name] = path;
  // A whole step is tested to learn how it went, and one that never ran was asked nothing.
  if (root === 'steps' && (path.length < 3 || (lookUp(variables.step_statuses, name) ?? 'skipped') === 'skipped'))
    return undefined;
  const list = scope.iterations.findLast(({ entry }) => entry.as === root)?.entry;
  const paths = list ? overReferences(list.over).map((each) => each.path) : [path];
  return paths
    .map((each) => sourceOf(each, list ?? reader, scope.run.pipeline.steps))
    .find((source) => source?.kind === 'step' && source.agent);
}

const holdsEnd = (entry: Entry): boolean => [...allEntries([entry])].some(({ kind }) => kind === 'end');

/** False where `default`, `is defined` or the other side of an `or` allows for it. */
function usesMissingValue(expression: Expression, variables: Variables): boolean {
  try {
    expression.test(variables, { strict: true });
    return false;
  } catch (error) {
    if (error instanceof TemplateError) return true;
    throw error;
  }
}
