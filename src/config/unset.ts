// The starter config reads most settings from the environment, so the cure for a missing one is a variable's name.
import { splitVariables } from '../base/variables.js';
import type { Value } from '../base/yaml/index.js';
import type { Config } from './types.js';

/** By a setting's path, the variables that it is made of, where it came out empty. */
export function emptySettings(written: ReadonlyMap<Value, string>): Map<string, string[]> {
  const names = (text: string): string[] =>
    splitVariables(text).flatMap((piece) => (typeof piece === 'string' ? [] : piece.name));
  return new Map([...written].flatMap(([place, text]) => (place.scalar ? [] : [[place.path, names(text)] as const])));
}

/** The variables that would fill this setting, as "A, B". Empty if the config reads none for it. */
export function variablesFor(config: Pick<Config, 'emptySettings'>, path: string): string {
  return config.emptySettings?.get(path)?.join(', ') ?? '';
}
