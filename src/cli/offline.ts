import { loadConfig, loadOptions } from '../config/load.js';
import { loadPlugins } from '../config/plugins.js';
import type { Config } from '../config/types.js';
import { loadPipelines, readPipelineFiles } from '../pipeline/load.js';
import type { Pipeline } from '../pipeline/types.js';

/** The config and all its pipelines, with no secret needed. `custom` names the plugins' executors. */
export async function loadOffline(path?: string): Promise<{ config: Config; pipelines: Pipeline[]; custom: string[] }> {
  const config = loadConfig({ path, env: process.env, offline: true });
  const custom = [...(await loadPlugins(config)).keys()];
  return {
    config,
    custom,
    pipelines: loadPipelines(readPipelineFiles(config.pipelines_dir), loadOptions(config, custom)),
  };
}
