// A `${file:PATH}` in the config is read at start. Whoever sends such a secret asks here for what the file holds now.
import { credentialsIn, credentialsOfVariable } from '../base/credentials.js';
import type { Masker } from '../base/masker.js';
import { isRecord, mapValues, own } from '../base/values.js';
import { type Env, fileOf, splitVariables, valueOf, type Variable } from '../base/variables.js';
import type { Value } from '../base/yaml/index.js';

interface Rotating {
  pieces: (string | Variable)[];
  env: Env;
  value: string;
}

/** By the object of the loaded config that holds them, and their key in it. */
const rotating = new WeakMap<object, Map<string, Rotating>>();

/** Notes which of `settings`, as read from `place`, came from files. `written` has their text before expansion. */
export function noteFiles(place: Value, settings: unknown, written: ReadonlyMap<Value, string>, env: Env): void {
  if (Array.isArray(settings)) settings.forEach((item, index) => noteFiles(place.at(index), item, written, env));
  if (!isRecord(settings)) return;
  for (const [key, child] of place.fields ?? []) {
    const value = own(settings, key);
    const pieces = splitVariables(written.get(child) ?? '');
    if (typeof value === 'string' && pieces.some((piece) => typeof piece !== 'string' && fileOf(piece.name))) {
      rotating.set(settings, (rotating.get(settings) ?? new Map<string, Rotating>()).set(key, { pieces, env, value }));
    } else noteFiles(child, value, written, env);
  }
}

/**
 * A part of the loaded config, such as a provider or a map of headers, with its files read again.
 * It must be the config's own object, not a copy. A file that cannot be read just now keeps its last value.
 */
export function latest<Part extends object>(part: Part, masker: Pick<Masker, 'add'>): Part {
  return mapValues(part as Record<string, unknown>, (value, key) => {
    const setting = rotating.get(part)?.get(key);
    if (setting) return (setting.value = reread(key, setting, masker) ?? setting.value);
    return isRecord(value) ? latest(value, masker) : value;
  }) as Part;
}

function reread(key: string, { pieces, env }: Rotating, masker: Pick<Masker, 'add'>): string | undefined {
  const texts = pieces.map((piece) => {
    if (typeof piece === 'string') return piece;
    const value = valueOf(piece, env);
    if (value && value !== piece.fallback)
      credentialsOfVariable(piece.name, value).forEach((each) => masker.add(each, 'rotating'));
    return value;
  });
  const whole = texts.includes(undefined) ? '' : texts.join('').trim();
  for (const credential of credentialsIn(key, whole)) masker.add(credential, 'rotating');
  return whole || undefined;
}
