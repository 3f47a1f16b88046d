import type { z } from 'zod';
import type { Value } from '../../base/yaml/index.js';
import { compileSafeguards, SAFEGUARD_KEYS } from './safeguards.js';
import { compileTarget } from './target.js';
import { hashPrompt } from '../prompt-key.js';
import { DEFAULT_THRESHOLD, type stepSchema } from '../schema.js';
import { conditionAt, optionalTemplateAt, type CompileScope, withLocals } from './scope.js';
import type { Entry, Gate, Step } from '../types.js';
import { SCOPED_VARIABLES } from '../variable-names.js';

export type StepKeys = Omit<z.output<typeof stepSchema>, 'name'>;

/** What every entry has. */
export type Base = Pick<Entry, 'name' | 'when' | 'weight'>;

export function gateOf(keys: Pick<StepKeys, keyof Gate>, scope: CompileScope): Gate {
  const { min_precision = null, on_low_confidence, on_abort } = keys;
  const confidence_threshold = thresholdOf(keys, scope) ?? DEFAULT_THRESHOLD;
  return { confidence_threshold, min_precision, on_low_confidence, on_abort };
}

/** Null where the default applies. */
export function thresholdOf(keys: Pick<StepKeys, keyof Gate>, scope: CompileScope): number | null {
  return keys.confidence_threshold ?? scope.threshold ?? (keys.min_precision === undefined ? null : 0);
}

export function compileStep(place: Value, keys: StepKeys, base: Base, gate: Gate | null, scope: CompileScope): Step {
  const { nature, ...target } = compileTarget(place, keys.executor, scope);
  const prompt = place.at('prompt_template');
  if (nature === 'agent' && !keys.prompt_template?.trim()) prompt.refuse('an agent step needs a prompt');
  if (nature !== 'agent' && keys.grounding === 'required')
    place.at('grounding').refuseKey('applies only to an agent step');
  const { tool } = target;
  if (tool?.access === 'write' && keys.side_effect === false) place.at('side_effect').refuse(`${tool.name} writes`);
  const writesByDefault = tool
    ? tool.access !== 'read'
    : nature === 'http write' || (nature !== 'http read' && scope.file.isPastApproval);
  const side_effect = keys.side_effect ?? (writesByDefault || keys.undoes !== undefined);
  const step: Omit<Step, 'prompt_key'> = {
    kind: 'step',
    ...base,
    ...target,
    prompt: optionalTemplateAt(prompt, keys.prompt_template, scope),
    gate,
    on_error: keys.on_error,
    max_retries: keys.max_retries ?? (keys.on_error === 'retry' ? 3 : 0),
    retry_delay_seconds: keys.retry_delay_seconds,
    timeout_seconds: keys.timeout_seconds ?? null,
    guardrail: compileGuardrail(place.at('guardrail'), keys.guardrail, scope),
    verifier: keys.verifier ? compileVerifier(place.at('verifier'), keys.verifier, scope) : null,
    agent: nature === 'agent' ? compileAgent(keys) : null,
    ignore_proceed: keys.ignore_proceed,
    side_effect,
    may_write: keys.side_effect === true,
    only_reads: keys.side_effect === false,
    reads_if_marked:
      tool?.access === 'unknown' && !['side_effect', ...SAFEGUARD_KEYS].some((key) => place.at(key).isSet),
    safeguards: compileSafeguards(place, keys, side_effect, scope),
  };
  return { ...step, prompt_key: hashAsking(place, step, scope) };
}

const ASKING_KEYS = ['executor', 'executor_config', 'prompt_template', 'grounding', 'guardrail', 'verifier'];

function hashAsking(place: Value, step: Omit<Step, 'prompt_key'>, { file }: CompileScope): string {
  const { prompt, config, expect, guardrail, verifier } = step;
  const templates = [prompt, config, expect, guardrail.expect, guardrail.feedback, verifier?.config, verifier?.expect];
  const written = Object.fromEntries(ASKING_KEYS.map((key) => [key, place.at(key).plain()]));
  return hashPrompt(
    written,
    templates.flatMap((each) => each?.references ?? []),
    file.vars,
  );
}

function compileAgent({ grounding, prompt_template = '' }: StepKeys): Step['agent'] {
  // The template is read, not the prompt: an alert's text must not be able to turn a check off.
  const words = prompt_template.replace(/\{\{.*?\}\}|\{%.*?%\}/gs, '');
  const names = (field: string): boolean => new RegExp(`(["'\`])${field}\\1`).test(words);
  return { needs_tool_quote: grounding === 'required', own_fields: ['quotes', 'tool_calls'].filter(names) };
}

function compileGuardrail(place: Value, keys: StepKeys['guardrail'], outer: CompileScope): Step['guardrail'] {
  const scope = withLocals(outer, SCOPED_VARIABLES['a guardrail']);
  return {
    expect: keys.expect === undefined ? null : conditionAt(place.at('expect'), keys.expect, scope),
    feedback: optionalTemplateAt(place.at('feedback'), keys.feedback, scope),
    max_retries: keys.max_retries,
  };
}

function compileVerifier(place: Value, keys: NonNullable<StepKeys['verifier']>, scope: CompileScope): Step['verifier'] {
  if (keys.executor === 'human') {
    place.at('executor').refuse('a verifier cannot be human; put a human step after this one');
    return null;
  }
  const { nature, ...target } = compileTarget(place, keys.executor, scope, SCOPED_VARIABLES['a guardrail']);
  if (nature === 'http write') {
    place.at('executor_config', 'method').refuse('a verifier must not have a side effect; use GET or HEAD');
  } else if (target.tool?.access === 'write') {
    place.at('executor_config', 'tool').refuse('a verifier must not have a side effect, and this tool writes');
  } else if ((nature === 'http read' || nature === 'tool') && !target.expect) {
    const kind = nature === 'tool' ? 'a tool' : 'an http';
    place.at('executor_config', 'expect').refuse(`${kind} verifier needs an \`expect\`, or it gives no score`);
  }
  const { always, confidence_below = null } = keys.trigger ?? {};
  if (always === false && !place.at('trigger', 'confidence_below').isSet) {
    place.at('trigger', 'always').refuse('this verifier would never run; add `confidence_below`, or remove it');
  }
  return { ...target, confidence_below: always ? null : confidence_below };
}
