// `${VAR}`, `${file:PATH}` and `${VAR:-default}`, as the config and executor configs write them. `$${` is a literal `${`.
import { resolve } from 'node:path';
import { decodeFile, readSmallFile } from './small-file.js';
import { messageOf } from './text.js';
import { own } from './values.js';

const FILES_DIR = Symbol('the folder that paths of files start from');

export type Env = Readonly<Record<string, string | undefined> & { [FILES_DIR]?: string }>;

export interface Variable {
  /** For a file, `file:PATH`. */
  name: string;
  /** Stands in when the variable is unset or empty. */
  fallback: string | undefined;
  /** As it was written. */
  text: string;
}

/** Captures the name and the default. */
export const VARIABLE = /\$\{([A-Za-z_]\w*|file:[^\s{}-](?:(?!:-)[^{}\n])*)(?::-((?:[^{}]|\{[^{}]*\})*))?\}/;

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
    ? 'a variable is written ${NAME}, ${NAME:-default} or ${file:PATH}; for a literal "${", write "$${"'
    : undefined;
}

/** The path, if this is the name of a `${file:PATH}`. */
export function fileOf(name: string): string | undefined {
  return name.startsWith('file:') ? name.slice('file:'.length) : undefined;
}

/** Files are read only through an environment from here. In any other, such as a test's, `file:PATH` is just a name. */
export function withFiles(env: Env, dir: string): Env {
  return new Proxy(env, { get: (_, key) => (key === FILES_DIR ? dir : env[key as string]) });
}

type Named = Pick<Variable, 'name' | 'fallback'>;

/** Its value, or why it has none. A file is read each time. */
export function lookUp({ name, fallback }: Named, env: Env): { value?: string; problem?: string } {
  const path = fileOf(name);
  const dir = path && env[FILES_DIR];
  if (!path || !dir) {
    const given = own(env, name);
    const value = given ? given : (fallback ?? given);
    return value === undefined ? { problem: `the environment variable ${name} is not set` } : { value };
  }
  const file = resolve(dir, path);
  try {
    const value = decodeFile(readSmallFile(file)).trim() || fallback;
    return value === undefined ? { problem: `the file ${file} is empty` } : { value };
  } catch (error) {
    const isAbsent = (error as NodeJS.ErrnoException).code === 'ENOENT';
    return isAbsent && fallback !== undefined ? { value: fallback } : { problem: messageOf(error) };
  }
}

/** Undefined when it is unset and has no default. */
export function valueOf(variable: Named, env: Env): string | undefined {
  return lookUp(variable, env).value;
}
