// The entries that hold other entries, and `end`.
import { isWholeExpression } from '../template/index.js';
import { read, type Value } from '../../base/yaml/index.js';
import { compileApproval } from './approval.js';
import { type Base, compileStep, gateOf, thresholdOf } from './step.js';
import { configAt } from './target.js';
import { hasTemplate } from '../request/config-template.js';
import { entrySchemas, type Keys, type Kind, oneStepFanOutSchema, WORK_KEYS } from '../schema.js';
import {
  conditionAt,
  expressionAt,
  optionalTemplateAt,
  type CompileScope,
  templateAt,
  withItem,
  withLocals,
} from './scope.js';
import type { Named } from '../step-names.js';
import type { Condition, Entry, FanOut, Over, Parallel } from '../types.js';
import { RENAMED, SCOPED_VARIABLES, variableNameMistake } from '../variable-names.js';

/** An entry whose name is declared and whose `when` is compiled. */
interface OpenedEntry {
  named: Named;
  base: Base;
  /** The scope of one of its arms. */
  inside: (scope: CompileScope, arm?: number) => CompileScope;
  compile: (places: Value[], scope: CompileScope) => Entry[];
}

export type Open = (keys: { name?: string; when?: string; weight: number }) => OpenedEntry;

export const blockCompilers: Record<Kind, (place: Value, scope: CompileScope, open: Open) => Entry> = {
  parallel(place, scope, open) {
    const keys = read(place, entrySchemas.parallel);
    const { base, inside, compile } = open(keys);
    const group = groupOf(keys, scope);
    const inner = { ...scope, threshold: thresholdOf(keys, scope) };
    const branches = place.at('steps').list();
    const steps = branches.flatMap((branch, arm) => compile([branch], inside(inner, arm)));
    return { kind: 'parallel', ...base, ...group, steps };
  },

  fan_out(place, scope, open) {
    const hasSteps = place.at('steps').isWritten;
    for (const key of hasSteps ? WORK_KEYS : []) {
      if (place.at(key).isWritten) place.at(key).refuseKey('a fan_out with `steps` takes this key on those steps');
    }
    if (place.at('use').isWritten) place.at('use').refuseKey("put it in a list under this fan_out's `steps`");
    const keys = hasSteps ? read(place, entrySchemas.fan_out) : read(place, oneStepFanOutSchema);
    const { base, inside, compile } = open(keys);
    const group = groupOf(keys, scope);
    const iteration = iterationOf(place, keys, scope);
    const inItem = withLocals(withItem(scope, iteration), SCOPED_VARIABLES['a fan_out']);
    const inner = { ...inside(inItem), threshold: thresholdOf(keys, scope) };
    const step = { name: base.name, when: null, weight: 1 };
    let branch: FanOut['branch'];
    if (!('executor' in keys)) branch = compile(place.at('steps').list(), inner);
    // A group's timeout does not count waits for people, so here `timeout_seconds` is the approval's own.
    else if (keys.executor === 'human') {
      branch = compileApproval(place, keys, step, inner);
      group.timeout_seconds = null;
    } else branch = compileStep(place, { ...keys, timeout_seconds: undefined }, step, null, inner);
    if (!Array.isArray(branch)) scope.file.places.set(branch, place);
    return { kind: 'fan_out', ...base, ...group, ...iteration, on_error: 'stop', on_empty: keys.on_empty, branch };
  },

  loop(place, scope, open) {
    const keys = read(place, entrySchemas.loop);
    const { named, base, inside, compile } = open(keys);
    const { on_error, parallel, max_concurrency = null } = keys;
    named.isSequential = !parallel;
    const iteration = iterationOf(place, keys, scope);
    const inner = inside(withLocals(withItem(scope, iteration), SCOPED_VARIABLES['a loop']));
    const steps = compile(place.at('steps').list(), inner);
    return { kind: 'loop', ...base, ...iteration, on_error, parallel, max_concurrency, steps };
  },

  if(place, scope, open) {
    const keys = read(place, entrySchemas.if);
    const opening = open(keys);
    const condition = lenient(conditionAt(place.at('condition'), keys.condition, scope));
    const places = [place.at('then'), place.at('else')];
    const [then = [], otherwise = []] = compileArms(places, opening, scope);
    return { kind: 'if', ...opening.base, on_error: keys.on_error, condition, then, else: otherwise };
  },

  route(place, scope, open) {
    const keys = read(place, entrySchemas.route);
    const opening = open(keys);
    const on = lenient(expressionAt(place.at('on'), keys.on, scope));
    const written = [...(place.at('cases').fields?.values() ?? [])];
    const [fallback = [], ...arms] = compileArms([place.at('default'), ...written], opening, scope);
    const cases = new Map(written.map(({ key }, index) => [String(key), arms[index] ?? []]));
    const { on_error } = keys;
    return { kind: 'route', ...opening.base, on_error, on, cases, default: keys.default ? fallback : null };
  },

  repeat(place, scope, open) {
    const keys = read(place, entrySchemas.repeat);
    const { base, inside, compile } = open(keys);
    const inner = inside(withLocals(scope, SCOPED_VARIABLES['a repeat']));
    const steps = compile(place.at('steps').list(), inner);
    const until = lenient(conditionAt(place.at('until'), keys.until, inner));
    const { on_error, max_iterations, delay_seconds } = keys;
    return { kind: 'repeat', ...base, on_error, steps, until, max_iterations, delay_seconds };
  },

  end(place, scope, open) {
    const keys = read(place, entrySchemas.end);
    const { base } = open(keys);
    const reason = optionalTemplateAt(place.at('reason'), keys.reason, scope);
    return { kind: 'end', ...base, status: keys.status, reason, on_abort: keys.on_abort };
  },
};

function lenient(expression: Condition['expression']): Condition {
  return { expression, strict: false };
}

/** Compiles in the order of the file, which decides what stands after an approval. */
function compileArms(places: Value[], { inside, compile }: OpenedEntry, scope: CompileScope): Entry[][] {
  const arms: Entry[][] = [];
  const inOrder = [...places.entries()].sort(([, a], [, b]) => a.order - b.order);
  for (const [arm, place] of inOrder) arms[arm] = compile(place.list(), inside(scope, arm));
  return arms;
}

function groupOf(
  keys: Omit<Keys<'parallel'>, 'steps'>,
  scope: CompileScope,
): Omit<Parallel, keyof Base | 'kind' | 'steps'> {
  return {
    gate: gateOf(keys, scope),
    join: keys.join,
    on_failure: keys.on_failure ?? (keys.join === 'any_must_pass' ? 'partial_ok' : 'fail_all'),
    max_concurrency: keys.max_concurrency ?? null,
    timeout_seconds: keys.timeout_seconds ?? null,
  };
}

function iterationOf(
  place: Value,
  { over, as, max_items }: Pick<Keys<'loop'>, 'over' | 'as' | 'max_items'>,
  scope: CompileScope,
): Pick<FanOut, 'over' | 'as' | 'max_items' | 'strict'> {
  const mistake = variableNameMistake(as.split(RENAMED)[0] ?? as);
  if (mistake) place.at('as').refuse(mistake);
  return { over: compileOver(place.at('over'), over, scope), as, max_items, strict: false };
}

function compileOver(place: Value, over: Keys<'loop'>['over'], scope: CompileScope): Over {
  if (Array.isArray(over)) return { form: 'list', items: configAt(place, over, scope, { kind: 'list' }) };
  return hasTemplate(over) && !isWholeExpression(over)
    ? { form: 'template', template: templateAt(place, over, scope) }
    : { form: 'expression', expression: expressionAt(place, over, scope) };
}
