// Expands the variables in the config's values.
import { type Env, lookUp, splitVariables, variableMistake } from '../base/variables.js';
import type { Value } from '../base/yaml/index.js';
import { isAnchorHolder } from '../base/yaml/read.js';

/** The environment's values that went into each value of the file, by name. */
export type Expansions = Map<Value, Map<string, string>>;

export function expandVariables(
  root: Value,
  env: Env,
  onUnset: (place: Value, name: string, problem: string) => void,
): { expansions: Expansions; written: Map<Value, string> } {
  const expansions: Expansions = new Map();
  const written = new Map<Value, string>();
  for (const section of root.fields?.values() ?? []) {
    if (isAnchorHolder(section)) continue;
    // A notification's variables are expanded when it is sent, so that the outbox never holds their values.
    const isDeferred = section.key === 'notifications';
    for (const [place, text] of section.texts()) {
      if (!text.includes('${') || (isDeferred && !/\.config\b/.test(place.path))) continue;
      const mistake = isDeferred ? undefined : variableMistake(text);
      if (mistake) place.refuse(mistake);
      const used = new Map<string, string>();
      const unset = new Map<string, string>();
      const pieces = splitVariables(text).map((piece) => {
        if (typeof piece === 'string') return piece;
        const { value, problem = '' } = lookUp(piece, env);
        if (value === undefined) unset.set(piece.name, problem);
        else if (value !== piece.fallback) used.set(piece.name, value.trim());
        return value ?? piece.text;
      });
      expansions.set(place, used);
      for (const [name, problem] of unset) onUnset(place, name, problem);
      if (isDeferred) continue;
      written.set(place, text);
      if (unset.size > 0) place.mute();
      // A secret that was read from a file often ends in a line break.
      place.scalar = pieces.join('').trim();
      place.isFromEnvironment = true;
    }
  }
  return { expansions, written };
}
