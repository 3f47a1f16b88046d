// Whether a value that a template had to guess was an agent's to give. An API may well leave out a false.
import { partsOf } from '../../base/values.js';
import { isAgentName } from '../../pipeline/executor-schemas.js';
import { overReferences, sourceOf } from '../../pipeline/reads.js';
import type { Guess } from '../../pipeline/template/runtime/guesses.js';
import { lookUp } from '../../pipeline/template/runtime/lookup.js';
import type { Reference, Variables } from '../../pipeline/template/types.js';
import type { Entry } from '../../pipeline/types.js';
import { allEntries } from '../../pipeline/walk.js';
import type { Scope } from '../scope.js';

const GIVE_OUTPUT = ['step', 'parallel', 'fan_out', 'loop'];

/** Finds the agent step, or the group that holds one, in whose output a guess was made. */
export function answerFinder(
  read: Reference[],
  reader: Entry,
  scope: Scope,
  variables: Variables,
): (guess: Guess) => Entry | undefined {
  const askedFor = (path: string[]): Entry | undefined => agentAsked(path, reader, scope, scope.iterations.length);
  const owners = new Map<unknown, Entry>();
  for (const root of read.flatMap(({ path }) => rootsOf(path, variables))) {
    const owner = (root[0] === 'previous_output' ? previousSteps(scope) : [root]).map(askedFor).find(Boolean);
    if (owner) for (const part of partsOf(root.reduce<unknown>(lookUp, variables))) owners.set(part, owner);
  }
  // A group's output and a list's items may hold other steps' outputs, and alerts.
  for (const { step, kind } of scope.outputs.records()) {
    const output = lookUp(variables.steps, step);
    // `previous_output` may stand in for that of an agent that failed.
    if (kind !== 'step' || output === variables.previous_output || !owners.has(output) || askedFor(['steps', step]))
      continue;
    for (const part of partsOf(output)) if (typeof part === 'object') owners.delete(part);
  }
  for (const { labels, annotations } of scope.run.input.alerts)
    for (const map of [labels, annotations]) owners.delete(map);

  return ({ holder, keys }) => {
    const name = String(keys[0]);
    if (holder === variables) return askedFor([name]);
    // A step or a branch that never ran was asked nothing, and a whole step is tested to learn how it went.
    if (holder === variables.steps) {
      const hasRun = (lookUp(variables.step_statuses, name) ?? 'skipped') !== 'skipped';
      return hasRun && keys.length > 1 ? askedFor(['steps', name]) : undefined;
    }
    const isUnasked = name === 'output' && lookUp(holder, 'status') === 'skipped';
    return isUnasked ? undefined : owners.get(holder);
  };
}

/** The variable or the step that a path starts with. `steps[name]` may be any step. */
function rootsOf([root = '', name]: string[], { steps }: Variables): string[][] {
  if (root !== 'steps') return [[root]];
  return (name === undefined ? Object.keys(steps as object) : [name]).map((each) => [root, each]);
}

/** The step that gave `previous_output`, and those that would have if they had not failed. */
function previousSteps({ outputs }: Scope): string[][] {
  const ran = outputs.records().filter(({ kind, status }) => GIVE_OUTPUT.includes(kind) && status !== 'skipped');
  const given = ran.findIndex(({ status }) => status !== 'failed');
  return ran.slice(0, given < 0 ? undefined : given + 1).map(({ step }) => ['steps', step]);
}

/** `depth` is how many of the scope's lists stand around the reader. An item comes from whatever its list read. */
function agentAsked([root = '', name = '']: string[], reader: Entry, scope: Scope, depth: number): Entry | undefined {
  const at = scope.iterations.slice(0, depth).findLastIndex(({ entry }) => entry.as === root);
  const list = scope.iterations[at]?.entry;
  if (list)
    return overReferences(list.over)
      .map(({ path }) => agentAsked(path, list, scope, at))
      .find(Boolean);
  // `per-zone/0/drain` is the step `drain`, and `per-zone/0` one item of `per-zone`.
  const step =
    name
      .replace(/\/\d+$/, '')
      .split('/')
      .at(-1) ?? '';
  const source = sourceOf([root, step], reader, scope.run.pipeline.steps);
  return source && [...allEntries([source])].some((each) => each.kind === 'step' && isAgentName(each.executor))
    ? source
    : undefined;
}
