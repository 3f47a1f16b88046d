import type { z } from 'zod';
import { type Matcher, oneOf, parseMatchers } from '../../alerts/matchers.js';
import type { Value } from '../../base/yaml/index.js';
import type { pipelineSchema } from '../schema.js';
import type { Pipeline } from '../types.js';

export function compileTrigger(place: Value, keys: z.output<typeof pipelineSchema>['trigger']): Pipeline['trigger'] {
  if (place.spelling === '') {
    place.refuseKey('has nothing under it; write `trigger: {}` to match every alert, or remove it to match none');
  }
  if (!keys) return null;
  const matchers = [
    ...Object.entries(keys.match).map(([name, values]) => oneOf(name, values)),
    ...keys.matchers.flatMap((text, index) => matchersAt(place.at('matchers', index), text)),
  ];
  return { matchers, priority: keys.priority };
}

export function matchersAt(place: Value, text: string): Matcher[] {
  try {
    const matchers = parseMatchers(text);
    if (matchers.length === 0) place.refuse('holds no matcher');
    return matchers;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    place.refuse(error.message);
    return [];
  }
}
