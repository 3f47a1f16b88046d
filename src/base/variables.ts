// `${VAR}` and `${VAR:-default}`, as the config and executor configs write them. `$${` is a literal `${`.
import { own } from './values.js';

export type Env = Readonly<Record<string, string | undefined>>;

export interface Variable {
  name: string;
  /** Stands in when the variable is unset or empty. */
  fallback: string | undefined;
  /** As it was written. */
  text: string;
}

/** Captures the name and the default. */
export const VARIABLE = /\$\{([A-Za-z_]\w*)(?::-((?:[^{}]|\{[^{}]*\})*))?\}/;

const TOKEN = new RegExp(String.raw`\$\$\{|${VARIABLE.source}`, 'g');

/** Text as literal pieces and variables, in order. */
export function splitVariables(text: string): (string | Variable)[] {
  if (!text.includes('${')) return [text];
  const pieces: (string | Variable)[] = [];
  let from = 0;
  for (const { 0: written, 1: name, 2: fallback, index } of text.matchAll(TOKEN)) {
    pieces.push(text.slice(from, index), name === undefined ? '${' : { name, fallback, text: written });
    from = index + written.length;
  }
  return [...pieces, text.slice(from)];
}

export function findVariables(text: string): Variable[] {
  return splitVariables(text).filter((piece) => typeof piece !== 'string');
}

/** Why a `${` in this text would not be expanded as its author hopes, if there is such a one. */
export function variableMistake(text: string): string | undefined {
  if (findVariables(text).some(({ fallback }) => /\$\{|\{[{%]/.test(fallback ?? ''))) {
    return 'the default in ${NAME:-default} must be plain text';
  }
  // `${{ price }}` is a dollar sign before a template's value.
  return /\$\{(?![{%])/.test(text.replace(TOKEN, ''))
    ? 'a variable is written ${NAME} or ${NAME:-default}; for a literal "${", write "$${"'
    : undefined;
}

/** Undefined when it is unset and has no default. */
export function valueOf({ name, fallback }: Pick<Variable, 'name' | 'fallback'>, env: Env): string | undefined {
  const value = own(env, name);
  return value ? value : (fallback ?? value);
}
