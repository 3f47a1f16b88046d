import { readFileSync, statSync } from 'node:fs';
import { LIMITS } from '../limits.js';
import { decodeFile } from '../small-file.js';
import { messageOf } from '../text.js';
import { type TextFile, TOO_LARGE } from './parse.js';
import { fileProblem, LoadError } from './problems.js';

/** Throws a `LoadError` that says why the file cannot be read. */
export function readTextFile(path: string): TextFile {
  try {
    if (statSync(path).size <= LIMITS.yamlFileBytes) return { path, text: decodeFile(readFileSync(path)) };
  } catch (error) {
    throw unreadable(path, 'file', error);
  }
  throw new LoadError([fileProblem(path, TOO_LARGE)]);
}

export function unreadable(path: string, kind: 'file' | 'folder', error: unknown): LoadError {
  const causes: Partial<Record<string, string>> = {
    ENOENT: `this ${kind} does not exist`,
    EISDIR: 'this is a folder, not a file',
    ENOTDIR: 'this is not a folder',
  };
  const cause = causes[(error as NodeJS.ErrnoException).code ?? ''];
  return new LoadError([fileProblem(path, cause ?? `this ${kind} cannot be read: ${messageOf(error)}`)]);
}
