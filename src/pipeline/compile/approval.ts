import { isWholeExpression, TemplateError } from '../template/index.js';
import { toList } from '../../base/values.js';
import { Value } from '../../base/yaml/index.js';
import { compileWhileFiring, SAFEGUARD_KEYS } from './safeguards.js';
import type { Base, StepKeys } from './step.js';
import { configAt, readSettings } from './target.js';
import { hasTemplate } from '../request/config-template.js';
import { executorSchemas } from '../executor-schemas.js';
import { NO_APPROVERS } from '../people.js';
import { expressionAt, firstRuntimeReference, optionalTemplateAt, type CompileScope, templateAt } from './scope.js';
import type { Approval } from '../types.js';

const DEFAULT_TIMEOUT_SECONDS = 1800;
// Refused on a `human` step, since each promises something that would not happen. Score and retry keys are harmless.
const REFUSED_KEYS = [
  'guardrail',
  'grounding',
  'verifier',
  'ignore_proceed',
  'side_effect',
  ...SAFEGUARD_KEYS.filter((key) => key !== 'while_firing'),
];

export function compileApproval(place: Value, keys: StepKeys, base: Base, scope: CompileScope): Approval {
  for (const key of REFUSED_KEYS) if (place.at(key).isSet) place.at(key).refuseKey('does not apply to a human step');
  const config = place.at('executor_config');
  for (const key of ['approvers', 'min_approvals', 'on_reject']) {
    for (const [value, text] of config.at(key).texts()) if (hasTemplate(text)) renderAtLoad(value, text, scope);
  }
  const approvers = config.at('approvers');
  if (approvers.isWritten && !approvers.isSet) approvers.refuseKey(NO_APPROVERS);
  const { while_firing = keys.while_firing, ...settings } = readSettings(config, executorSchemas.human);
  const [inConfig, beside] = [config.at('while_firing'), place.at('while_firing')];
  if (inConfig.isSet && beside.isSet) beside.refuseKey('is also written in executor_config');
  const isRead = [...config.texts()].every(([value]) => !value.isMuted) && !approvers.isMuted;
  const never = isRead && scope.file.options.whyNeverPasses?.(settings);
  if (never)
    (approvers.isSet ? approvers : config.at('min_approvals')).report(`this approval can never pass: ${never}`);
  scope.file.isPastApproval = true;
  return {
    kind: 'approval',
    ...base,
    prompt: optionalTemplateAt(place.at('prompt_template'), keys.prompt_template, scope),
    config: configAt(config, settings, scope),
    while_firing: compileWhileFiring(inConfig.isSet ? inConfig : beside, while_firing, scope),
    timeout_seconds: keys.timeout_seconds ?? DEFAULT_TIMEOUT_SECONDS,
    on_abort: keys.on_abort,
  };
}

/** Who decides, and how, is fixed at load: a template there may read `vars` and nothing else. */
function renderAtLoad(place: Value, source: string, scope: CompileScope): void {
  const { vars } = scope.file;
  const compiled = isWholeExpression(source) ? expressionAt(place, source, scope) : templateAt(place, source, scope);
  const data = firstRuntimeReference(compiled, scope);
  if (data) {
    place.refuse('must not come from alert or agent data; use `vars` or a ${VAR}', data.offset);
    return;
  }
  try {
    const strict = { strict: true };
    const result = 'evaluate' in compiled ? compiled.evaluate(vars, strict) : compiled.render(vars, strict);
    // It is compiled as a template next, and could then read the alert after all.
    const isCode = toList(result).some((each) => typeof each === 'string' && hasTemplate(each));
    if (isCode && !scope.file.options.isStored) place.refuse('must not give text with a {{ }} in it');
    else if (!Array.isArray(result)) place.scalar = result;
    else {
      place.scalar = undefined;
      place.items = result.map((scalar: unknown, index) =>
        Object.assign(new Value(place.source, place, index), { scalar, start: place.start }),
      );
    }
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    place.refuse(error.message);
  }
}
