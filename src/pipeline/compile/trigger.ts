import type { z } from 'zod';
import { type Matcher, oneOf, parseMatchers } from '../../alerts/matchers.js';
import type { Value } from '../../base/yaml/index.js';
import type { pipelineSchema } from '../schema.js';
import type { LoadOptions, Pipeline } from '../types.js';

const EMPTY = 'has nothing under it; write `trigger: {}` to match every alert, or remove the trigger to match none';

export function compileTrigger(
  place: Value,
  keys: z.output<typeof pipelineSchema>['trigger'],
  { isStored }: LoadOptions,
): Pipeline['trigger'] {
  if (place.spelling === '') place.refuseKey(EMPTY);
  if (!keys) return null;
  const matchers = [
    ...Object.entries(keys.match).map(([name, values]) => oneOf(name, values)),
    ...keys.matchers.flatMap((text, index) => matchersAt(place.at('matchers', index), text)),
  ];
  // As where its last condition was commented out.
  const emptied = [place.at('match'), place.at('matchers')].find(({ spelling }) => spelling === '');
  if (matchers.length === 0 && !isStored) emptied?.refuseKey(EMPTY);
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
