import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { readTextFile, unreadable } from '../base/yaml/files.js';
import { collectProblems, LoadError, parseYaml, type Problem, type TextFile } from '../base/yaml/index.js';
import { compileFile } from './compile/index.js';
import type { LoadOptions, Pipeline } from './types.js';

const YAML_FILE = /\.ya?ml$/i;
export const TEST_FILE = /\.test\.ya?ml$/i;

/** The pipeline files in a folder and its sub-folders, by path. Throws a `LoadError` for what cannot be read. */
export function readPipelineFiles(dir: string): TextFile[] {
  const problems: Problem[] = [];
  const paths = findYamlFiles(dir).filter((path) => !TEST_FILE.test(path));
  const files = paths.flatMap((path) => collectProblems(problems, () => readTextFile(path)) ?? []);
  if (problems.length > 0) throw new LoadError(problems);
  return files;
}

/** Each file once, however many links lead to it. */
export function findYamlFiles(dir: string, seen: Set<string> = new Set()): string[] {
  const isNew = (path: string): boolean => seen.size < seen.add(realpathSync.native(path)).size;
  try {
    if (!isNew(dir)) return [];
    // Hidden names cover editors' lock files, and the `..data` folders behind a ConfigMap's links.
    const names = readdirSync(dir).filter((name) => !name.startsWith('.') && name !== 'lost+found');
    return names.sort().flatMap((name) => {
      const path = join(dir, name);
      const stats = statSync(path, { throwIfNoEntry: false });
      if (stats?.isDirectory()) return findYamlFiles(path, seen);
      // A broken link is kept, so that reading it says what is wrong.
      return YAML_FILE.test(name) && (!stats || isNew(path)) ? [path] : [];
    });
  } catch (error) {
    throw error instanceof LoadError ? error : unreadable(dir, 'folder', error);
  }
}

/** Throws a `LoadError` with the problems of all the files. */
export function loadPipelines(files: readonly TextFile[], options: LoadOptions = {}): Pipeline[] {
  const { pipelines, problems } = checkPipelines(files, options);
  if (problems.length > 0) throw new LoadError(problems);
  return pipelines;
}

/** The pipelines that load, and what is wrong with the others. */
export function checkPipelines(
  files: readonly TextFile[],
  options: LoadOptions,
): { pipelines: Pipeline[]; problems: Problem[] } {
  const problems: Problem[] = [];
  const fileOf = new Map<string, string>();
  const load = (file: TextFile): Pipeline => {
    const root = parseYaml(file);
    const pipeline = compileFile(root, file.path, file.text, options);
    const twin = fileOf.get(pipeline.name);
    if (twin) root.at('name').report(`duplicate name: "${pipeline.name}" is also the pipeline in ${twin}`);
    else fileOf.set(pipeline.name, file.path);
    root.source.throwIfAnyProblem();
    return pipeline;
  };
  return { pipelines: files.flatMap((file) => collectProblems(problems, () => load(file)) ?? []), problems };
}
