import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { mapValues } from '../base/values.js';
import type { Env } from '../base/variables.js';
import { compileNotifications } from '../pipeline/compile/notifications.js';
import { matchersAt } from '../pipeline/compile/trigger.js';
import { refuseUnrendered } from '../pipeline/compile/literals.js';
import { topScope } from '../pipeline/compile/scope.js';
import type { LoadOptions } from '../pipeline/types.js';
import { LoadError, parseYaml, type Problem, read, readTextFile } from '../base/yaml/index.js';
import { checkSettings, configTextKind } from './checks.js';
import { expandVariables, isSwitchedOff, unsetEmptyValues } from './expand.js';
import { configSchema, type Settings } from './schema.js';
import { findSecrets } from './secrets.js';
import { loadSources } from './sources/index.js';
import type { Config } from './types.js';

const DEFAULT_FILE = 'config/tocsin.yaml';

export interface ConfigOptions {
  /** The value of `--config`. */
  path?: string;
  env: Env;
  cwd?: string;
  /** Unset variables are listed in `unsetVariables`, and what depends on them goes unchecked. */
  offline?: boolean;
  /** Even offline, the variables under these keys must be set. */
  needed?: readonly string[];
}

interface CheckedConfig {
  config: Config;
  problems: Problem[];
}

/** Throws a `LoadError` with all that is wrong in the file. */
export function loadConfig(options: ConfigOptions): Config {
  const { config, problems } = checkConfig(options);
  if (problems.length > 0) throw new LoadError(problems);
  return config;
}

/** The config as far as it can be made out, and its problems. Throws only if the file is not there or not YAML. */
export function checkConfig({ path, env, cwd = '.', offline = false, needed = [] }: ConfigOptions): CheckedConfig {
  const named = path || env.TOCSIN_CONFIG;
  const file = resolve(cwd, named || DEFAULT_FILE);
  const root = parseYaml(named || existsSync(file) ? readTextFile(file) : { path: file, text: '' });

  refuseUnrendered(root, configTextKind);
  const unset = new Set<string>();
  const expansions = expandVariables(root, env, (place, name) => {
    if (offline && !needed.some((key) => place.path.startsWith(key))) unset.add(name);
    else place.report(`the environment variable ${name} is not set`);
  });
  unsetEmptyValues(root);
  const settings = read(root, configSchema);
  const readOnlyAgents = new Map<string, string[]>();
  for (const name of ['gateway', 'openclaw'] as const) {
    readOnlyAgents.set(name, settings.executors[name]?.read_only_agents ?? []);
    if (isSwitchedOff(root.at('executors', name))) settings.executors[name] = undefined;
  }
  if (!settings.auth?.senders.length && !settings.auth?.operators.length) settings.auth = undefined;
  checkSettings(root, settings);

  const config = {
    ...settings,
    ...resolvePaths(settings, dirname(file)),
    file,
    readOnlyAgents,
    sources: loadSources(root.at('sources'), settings.sources, dirname(file), env),
    ignore: settings.ignore.map((text, index) => matchersAt(root.at('ignore', index), text)),
    notifications: compileNotifications(root.at('notifications'), settings.notifications, topScope({}, {}, null)),
    secrets: findSecrets(root, settings, expansions),
    unsetVariables: [...unset],
  };
  return { config, problems: root.source.problems() };
}

/** What pipelines may name under this config. */
export function loadOptions(config: Config, customExecutorNames: Iterable<string> = []): LoadOptions {
  return {
    executors: [...customExecutorNames],
    agents: Object.keys(config.agents),
    notifications: [...config.notifications.keys()],
  };
}

function resolvePaths(
  { database, pipelines_dir, plugins, mcp_servers }: Settings,
  dir: string,
): Pick<Settings, 'database' | 'pipelines_dir' | 'plugins' | 'mcp_servers'> {
  const sqliteFile = /^sqlite:(?:\/\/)?(?!:memory:$)(.+)/.exec(database.url)?.[1];
  return {
    database: sqliteFile ? { url: `sqlite:${resolve(dir, sqliteFile)}` } : database,
    pipelines_dir: resolve(dir, pipelines_dir),
    plugins: plugins.map((plugin) => resolve(dir, plugin)),
    // A bare command is looked up on the PATH.
    mcp_servers: mapValues(mcp_servers, (server) =>
      server.command?.includes('/') ? { ...server, command: resolve(dir, server.command) } : server,
    ),
  };
}
