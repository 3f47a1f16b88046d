// The keys that say when a side effect may be sent.
import type { Value } from '../../base/yaml/index.js';
import type { StepKeys } from './step.js';
import { configAt } from './target.js';
import { optionalTemplateAt, type CompileScope } from './scope.js';
import type { Safeguards, WhileFiring } from '../types.js';

export const SAFEGUARD_KEYS = ['while_firing', 'target', 'cooldown_seconds', 'max_per_hour', 'undoes'];

export function compileSafeguards(
  place: Value,
  keys: StepKeys,
  isSideEffect: boolean,
  scope: CompileScope,
): Safeguards {
  for (const key of isSideEffect ? [] : SAFEGUARD_KEYS) {
    if (!place.at(key).isSet) continue;
    place.at(key).refuseKey('applies only to a side effect; write `side_effect: true` if this step changes something');
  }
  const { cooldown_seconds, max_per_hour, undoes = null } = keys;
  if (undoes) scope.file.names?.refer(undoes, scope.within, (message) => place.at('undoes').refuse(message));
  return {
    while_firing: compileWhileFiring(place.at('while_firing'), keys.while_firing, scope),
    target: optionalTemplateAt(place.at('target'), keys.target, scope),
    cooldown_seconds,
    max_per_hour,
    undoes,
  };
}

export function compileWhileFiring(place: Value, written: StepKeys['while_firing'], scope: CompileScope): WhileFiring {
  if (written === undefined || written === true) return null;
  return written && configAt(place, written, scope);
}
