// The credentials that a pipeline's requests and a notification's webhook carry, known before any is sent.
import {
  credentialsIn,
  credentialsOfVariable,
  isJustAKey,
  isName,
  looksRandom,
  secretAddress,
  unreadablePieces,
} from '../../base/credentials.js';
import type { Masker } from '../../base/masker.js';
import { type Env, splitVariables, valueOf } from '../../base/variables.js';
import type { Pipeline } from '../types.js';

/** A string as its author wrote it, with templates and `${VAR}`s in it. */
export interface WrittenSetting {
  /** Such as `steps[0].executor_config.headers.Authorization`. */
  path: string;
  text: string;
}

const TEMPLATE = /\{\{.*?\}\}|\{%.*?%\}/gs;
/** Stands for what only a run can fill in. */
const UNKNOWN = '\0';

export function addCredentials(masker: Masker, { settings }: Pipeline, env: Env): void {
  for (const setting of settings) for (const credential of credentialsOfSetting(setting, env)) masker.add(credential);
}

export function credentialsOfSetting({ path, text }: WrittenSetting, env: Env): string[] {
  const pieces = splitVariables(text.replace(TEMPLATE, UNKNOWN));
  const variables = pieces.flatMap((piece) => {
    const value = typeof piece === 'string' ? undefined : valueOf(piece, env);
    return typeof piece === 'string' || !value ? [] : [{ name: piece.name, value: value.trim() }];
  });
  const filled = pieces.map((piece) => (typeof piece === 'string' ? piece : (valueOf(piece, env) ?? UNKNOWN)));
  const whole = filled.join('').trim();
  const key = /([^.[\]]*)(?:\[\d+\])*$/.exec(path)?.[1] ?? '';

  // A name that the author wrote out, as in `secret: db-login`, says what a request is about, and approvers need it.
  const counts = (found: string): boolean =>
    !isName(found) ||
    /\.headers\.|passw[^.]*$/i.test(path) ||
    whole.includes(`:${found}@`) ||
    variables.some(({ value }) => value.includes(found));
  const name = isJustAKey(key) && variables.length === 0 && !looksRandom(whole) ? '' : key;
  const isWholeUrl = key === 'url' && variables[0]?.value === whole;
  return [
    ...variables.flatMap((variable) => credentialsOfVariable(variable.name, variable.value)),
    ...credentialsIn(name, whole).filter(counts),
    ...(isWholeUrl ? (path.startsWith('notifications.') ? secretAddress : unreadablePieces)(whole) : []),
  ].filter((found) => !found.includes(UNKNOWN));
}
