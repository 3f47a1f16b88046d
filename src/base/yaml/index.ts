// The one reader of the files that users write.
export { readTextFile } from './files.js';
export { parseYaml, type TextFile } from './parse.js';
export { collectProblems, fileProblem, formatProblem, LoadError, type Problem } from './problems.js';
export { read } from './read.js';
export { fromObject, Value } from './value.js';
