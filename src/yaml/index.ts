// The one reader of the files that users write.
import type { z } from 'zod';
import { parseYaml, type TextFile } from './parse.js';
import { read } from './read.js';

export { readTextFile } from './files.js';
export { parseYaml, type TextFile } from './parse.js';
export { collectProblems, fileProblem, formatProblem, LoadError, type Problem } from './problems.js';
export { read, unread } from './read.js';
export { fromObject, Value } from './value.js';

/** A file's content, or a `LoadError` with all that is wrong in it. For checks of your own, use `parseYaml` and `read`. */
export function readYaml<S extends z.ZodType>(file: TextFile, schema: S): z.output<S> {
  const root = parseYaml(file);
  const content = read(root, schema);
  root.source.throwIfAnyProblem();
  return content;
}
