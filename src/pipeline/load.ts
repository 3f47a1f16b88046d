import { isInFolder } from '../base/paths.js';
import {
  collectProblems,
  LoadError,
  parseYaml,
  type Problem,
  readTextFile,
  type TextFile,
} from '../base/yaml/index.js';
import { compileFile } from './compile/index.js';
import { findYamlFiles, TEST_FILE } from './files.js';
import { SharedFiles } from './shared/files.js';
import { unpackVersion } from './shared/version.js';
import type { LoadOptions, Pipeline } from './types.js';

/** The pipeline files in a folder and its sub-folders, by path. Throws a `LoadError` for what cannot be read. */
export function readPipelineFiles(dir: string): TextFile[] {
  const problems: Problem[] = [];
  const paths = findYamlFiles(dir).filter((path) => !TEST_FILE.test(path));
  const files = paths.flatMap((path) => collectProblems(problems, () => readTextFile(path)) ?? []);
  if (problems.length > 0) throw new LoadError(problems);
  return files;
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
  onDisk: SharedFiles = new SharedFiles(options.stepsDir),
): { pipelines: Pipeline[]; problems: Problem[] } {
  const problems: Problem[] = [];
  const fileOf = new Map<string, string>();
  const load = (file: TextFile): Pipeline => {
    const stored = options.isStored ? unpackVersion(file.text) : null;
    const text = stored?.source ?? file.text;
    const root = parseYaml({ ...file, text });
    const pipeline = compileFile(root, file.path, text, options, stored ? SharedFiles.of(stored.shared) : onDisk);
    const twin = fileOf.get(pipeline.name);
    if (twin) root.at('name').report(`duplicate name: "${pipeline.name}" is also the pipeline in ${twin}`);
    else fileOf.set(pipeline.name, file.path);
    root.source.throwIfAnyProblem();
    return pipeline;
  };
  const own = files.filter(({ path }) => !isSharedFile(path, options));
  return { pipelines: own.flatMap((file) => collectProblems(problems, () => load(file)) ?? []), problems };
}

/** `steps_dir` may stand inside `pipelines_dir`, and a command may be given one of its files. */
export function isSharedFile(path: string, { stepsDir, isStored }: LoadOptions): boolean {
  return !isStored && stepsDir !== undefined && isInFolder(stepsDir, path);
}
