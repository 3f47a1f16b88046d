import { relative, sep } from 'node:path';

/** Relative to the working folder, if it is inside it. */
export function shownPath<Path extends string | null>(file: Path): Path | string {
  const path = file && relative('.', file);
  return path && !path.startsWith('..') ? path : file;
}

export function isInFolder(dir: string, path: string): boolean {
  return relative(dir, path).split(sep)[0] !== '..';
}
