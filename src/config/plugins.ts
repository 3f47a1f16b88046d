import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { messageOf } from '../base/text.js';
import { isRecord } from '../base/values.js';
import { customExecutor } from '../engine/custom-executor.js';
import type { Executor } from '../engine/executor.js';
import { executorSchemas } from '../pipeline/executor-schemas.js';
import type { Config } from './types.js';

/** The executors that the config's `plugins` export, by name. */
export async function loadPlugins(config: Pick<Config, 'plugins' | 'file'>): Promise<Map<string, Executor>> {
  const executors = new Map<string, Executor>();
  for (const path of config.plugins) {
    try {
      const file = createRequire(config.file).resolve(path);
      const module = (await import(pathToFileURL(file).href)) as { executors?: unknown; default?: unknown };
      const exported = module.executors ?? (isRecord(module.default) ? module.default.executors : undefined);
      if (!isRecord(exported)) throw new Error('it must export "executors", an object of functions by name');
      for (const [name, run] of Object.entries(exported)) {
        if (typeof run !== 'function') throw new Error(`its executor "${name}" is not a function`);
        // Plugins could take the name `tool` before it was built in.
        if ((name !== 'tool' && Object.hasOwn(executorSchemas, name)) || executors.has(name))
          throw new Error(`there is an executor "${name}" already`);
        executors.set(name, customExecutor(run as Parameters<typeof customExecutor>[0]));
      }
    } catch (error) {
      throw new Error(`the plugin ${path} did not load: ${messageOf(error)}`, { cause: error });
    }
  }
  return executors;
}
