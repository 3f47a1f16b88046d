import { existsSync, statSync } from 'node:fs';
import { loadConfig, loadOptions } from '../config/load.js';
import { loadPlugins } from '../config/plugins.js';
import type { Config } from '../config/types.js';
import type { Executor } from '../engine/executor.js';
import { parsePipeline } from '../pipeline/compile/index.js';
import { isSharedFile } from '../pipeline/load.js';
import type { LoadOptions, Pipeline } from '../pipeline/types.js';
import { fileProblem, LoadError } from '../base/yaml/problems.js';
import { readTextFile } from '../base/yaml/index.js';
import { shownPath, UsageError } from './terminal.js';
import { TEST_FILE } from '../pipeline/files.js';

/** The config with no secret needed, its plugins, and what pipelines may name under it. */
export async function loadOffline(
  path: string | undefined,
): Promise<{ config: Config; plugins: Map<string, Executor>; names: LoadOptions }> {
  const config = loadConfig({ path, env: process.env, offline: true });
  const plugins = await loadPlugins(config);
  return { config, plugins, names: loadOptions(config, plugins.keys()) };
}

/** The pipeline that a command was given, with what `loadOffline` gives. */
export async function loadPipelineFile(
  configPath: string | undefined,
  file: string,
): Promise<{ pipeline: Pipeline; plugins: Map<string, Executor>; names: LoadOptions }> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw new UsageError(`${file}: there is no such file; give a pipeline's path, such as pipelines/triage.yaml`);
  }
  if (TEST_FILE.test(file))
    throw new UsageError(`${file}: these are a pipeline's tests; run them with \`tocsin test\``);
  const { plugins, names } = await loadOffline(configPath);
  if (isSharedFile(file, names))
    throw new UsageError(`${file}: these are shared steps; give a pipeline that uses them`);
  return { pipeline: parsePipeline(readTextFile(file), names), plugins, names };
}

/** The config's folder of pipelines. Where it is missing, the command was most often typed in the wrong place. */
export function pipelinesDir({ file, pipelines_dir: dir }: Config): string {
  if (existsSync(dir)) return dir;
  const cure = existsSync(file)
    ? `create it, or set pipelines_dir in ${shownPath(file)}; that path starts from the config's own folder`
    : `nor does ${shownPath(file)}. Go to the folder that has them, give --config, or run \`tocsin init\``;
  throw new LoadError([fileProblem(dir, `this folder does not exist; ${cure}`)]);
}
