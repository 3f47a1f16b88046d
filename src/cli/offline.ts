import { loadConfig, loadOptions } from '../config/load.js';
import { loadPlugins } from '../config/plugins.js';
import type { Config } from '../config/types.js';
import type { Executor } from '../engine/executor.js';
import type { LoadOptions } from '../pipeline/types.js';

/** The config with no secret needed, its plugins, and what pipelines may name under it. */
export async function loadOffline(
  path: string | undefined,
): Promise<{ config: Config; plugins: Map<string, Executor>; names: LoadOptions }> {
  const config = loadConfig({ path, env: process.env, offline: true });
  const plugins = await loadPlugins(config);
  return { config, plugins, names: loadOptions(config, plugins.keys()) };
}
