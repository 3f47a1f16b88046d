import { createHash } from 'node:crypto';
import { parse as parsePath } from 'node:path';
import { fromObject, parseYaml, read, type TextFile, type Value } from '../../base/yaml/index.js';
import { checkNotificationNames, checkSideEffects } from './checks.js';
import { compileEntries } from './entry.js';
import { checkMinPrecision } from './min-precision.js';
import { compileNotifications } from './notifications.js';
import { compileSchedule } from './schedule.js';
import { compileTrigger } from './trigger.js';
import { pipelineTextKind, refuseUnrendered } from './literals.js';
import { pipelineSchema } from '../schema.js';
import { topScope } from './scope.js';
import { expandUses } from '../shared/expand.js';
import { SharedFiles } from '../shared/files.js';
import { packVersion } from '../shared/version.js';
import { StepNames } from '../step-names.js';
import type { LoadOptions, Pipeline } from '../types.js';
import { variableNameMistake } from '../variable-names.js';

/** Compiles an object of the same shape as a pipeline file. Throws a `LoadError` with all that is wrong in it. */
export function compilePipeline(definition: object, options: LoadOptions = {}): Pipeline {
  const root = fromObject(definition);
  return finish(root, compileFile(root, null, JSON.stringify(root.plain()), options));
}

/** Throws a `LoadError` with all that is wrong in the file. */
export function parsePipeline(file: TextFile, options: LoadOptions = {}): Pipeline {
  const root = parseYaml(file);
  return finish(root, compileFile(root, file.path, file.text, options));
}

function finish(root: Value, pipeline: Pipeline): Pipeline {
  root.source.throwIfAnyProblem();
  return pipeline;
}

/** Leaves problems in the root's source; if there are any, the result is not fit to run. */
export function compileFile(
  root: Value,
  path: string | null,
  source: string,
  options: LoadOptions,
  files: SharedFiles = new SharedFiles(options.stepsDir),
): Pipeline {
  if (!root.fields) root.source.giveUp(root.start, 'a pipeline is a map with a `steps` list, and there is none here');
  if (!options.isStored) refuseUnrendered(root, pipelineTextKind);
  const keys = read(root, pipelineSchema);
  for (const [name, place] of root.at('vars').fields ?? []) {
    const mistake = variableNameMistake(name);
    if (mistake) place.refuseKey(mistake);
  }

  const { expansions, shared } = expandUses(root, keys.vars, files);
  const names = new StepNames();
  const scope = topScope(options, keys.vars, names, expansions);
  const steps = compileEntries(root.at('steps').list(), scope, names);
  const notifications = compileNotifications(root.at('notifications'), keys.notifications, scope);
  names.check();
  checkSideEffects(steps, scope.file);
  checkMinPrecision(steps, scope.file);
  checkNotificationNames(root.at('notifications'), scope.file);

  return {
    name: keys.name ?? (path === null ? 'pipeline' : parsePath(path).name),
    description: keys.description,
    file: path,
    source,
    shared,
    sha256: createHash('sha256').update(packVersion({ source, shared })).digest('hex'),
    trigger: compileTrigger(root.at('trigger'), keys.trigger, options),
    schedule: compileSchedule(root.at('schedule'), keys.schedule),
    mode: keys.mode ?? null,
    slack: keys.slack,
    vars: keys.vars,
    steps,
    notifications,
    escalate_after_seconds: keys.escalate_after_seconds ?? null,
    max_tokens: keys.budget.max_tokens ?? null,
    max_cost: keys.budget.max_cost ?? null,
    variables: [...scope.file.variables].map(([name, hasDefault]) => ({ name, hasDefault })),
    templates: scope.file.templates,
    settings: [...scope.file.settings, ...[...root.at('vars').texts()].map(([{ path }, text]) => ({ path, text }))],
  };
}
