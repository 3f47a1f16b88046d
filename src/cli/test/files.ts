// Which tests to run, and against which pipelines.
import { existsSync, statSync } from 'node:fs';
import { sep } from 'node:path';
import { findYamlFiles, TEST_FILE } from '../../pipeline/files.js';
import { loadPipelines, readPipelineFiles } from '../../pipeline/load.js';
import type { LoadOptions, Pipeline } from '../../pipeline/types.js';
import { fileProblem, LoadError, readTextFile } from '../../base/yaml/index.js';

const NONE_FOUND = 'no *.test.yaml file was found for this path';

/** With no path given, so that none beside a shared file is passed over in silence. */
export function allTestFiles(pipelinesDir: string, stepsDir: string | undefined): string[] {
  const dirs = stepsDir !== undefined && existsSync(stepsDir) ? [pipelinesDir, stepsDir] : [pipelinesDir];
  const found = dirs.flatMap((dir) => findYamlFiles(dir)).filter((file) => TEST_FILE.test(file));
  if (found.length === 0) throw new LoadError([fileProblem(pipelinesDir, NONE_FOUND)]);
  return [...new Set(found)];
}

/** A pipeline's file stands for the tests beside it, so that a shell's `pipelines/*` does what was meant. */
export function findTestFiles(paths: string[], pipelinesDir: string): string[] {
  const found = paths.flatMap((path) => {
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) {
      if (TEST_FILE.test(path)) return [path];
      const tests = beside(path, '.test');
      return tests.length > 0 || path.startsWith(pipelinesDir + sep) ? tests : [path];
    }
    const tests = findYamlFiles(path).filter((file) => TEST_FILE.test(file));
    if (tests.length === 0) throw new LoadError([fileProblem(path, NONE_FOUND)]);
    return tests;
  });
  if (found.length === 0) throw new LoadError(paths.map((path) => fileProblem(path, NONE_FOUND)));
  return [...new Set(found)];
}

/** Those of the config, and the `x.yaml` beside any `x.test.yaml` elsewhere, which replaces one of the same name. */
export function pipelinesFor(testFiles: string[], pipelinesDir: string, options: LoadOptions): Pipeline[] {
  const elsewhere = testFiles.filter((file) => TEST_FILE.test(file) && !file.startsWith(pipelinesDir + sep));
  const drafts = loadPipelines([...new Set(elsewhere.flatMap((file) => beside(file, '')))].map(readTextFile), options);
  if (drafts.length > 0 && !existsSync(pipelinesDir)) return drafts;
  const served = loadPipelines(readPipelineFiles(pipelinesDir), options);
  return [...drafts, ...served.filter(({ name }) => !drafts.some((draft) => draft.name === name))];
}

function beside(path: string, infix: string): string[] {
  const stem = path.replace(/(?:\.test)?\.ya?ml$/i, '');
  return [`${stem}${infix}.yaml`, `${stem}${infix}.yml`].filter((file) => existsSync(file));
}
