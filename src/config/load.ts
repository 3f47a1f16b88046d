import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { Network } from '../base/connections.js';
import { readCertificates, Trust } from '../base/network/trust.js';
import { isInFolder } from '../base/paths.js';
import { messageOf } from '../base/text.js';
import { mapValues } from '../base/values.js';
import { type Env, withFiles } from '../base/variables.js';
import { compileNotifications } from '../pipeline/compile/notifications.js';
import { matchersAt } from '../pipeline/compile/trigger.js';
import { refuseUnrendered } from '../pipeline/compile/literals.js';
import { topScope } from '../pipeline/compile/scope.js';
import type { LoadOptions } from '../pipeline/types.js';
import { fromObject, LoadError, parseYaml, type Problem, read, readTextFile, type Value } from '../base/yaml/index.js';
import { hasOwnTokens } from './auth.js';
import { checkSettings, configTextKind } from './checks.js';
import { expandVariables } from './expand.js';
import { noteFiles } from './rotation.js';
import { configSchema, type Settings } from './schema.js';
import { findSecrets } from './secrets.js';
import { loadSources } from './sources/index.js';
import type { Config } from './types.js';
import { emptySettings, isSwitchedOff, unsetEmptyValues } from './unset.js';

const DEFAULT_FILE = 'config/tocsin.yaml';

interface ConfigOptions {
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
export function checkConfig(options: ConfigOptions): CheckedConfig {
  const { path, env, cwd = '.' } = options;
  const named = path || env.TOCSIN_CONFIG;
  const file = resolve(cwd, named || DEFAULT_FILE);
  const root = parseYaml(named || existsSync(file) ? readTextFile(file) : { path: file, text: '' });
  return readConfig(root, file, options);
}

/** For the library: keys of the config as an object, with paths from the working folder. Throws a `LoadError`. */
export function configFromObject(settings: object, env: Env): Config {
  const { config, problems } = readConfig(fromObject(settings), resolve(basename(DEFAULT_FILE)), { env });
  if (problems.length > 0) throw new LoadError(problems);
  return config;
}

function readConfig(root: Value, file: string, { env, offline = false, needed = [] }: ConfigOptions): CheckedConfig {
  refuseUnrendered(root, configTextKind);
  const unset = new Set<string>();
  const variables = withFiles(env, dirname(file));
  const isNeeded = ({ path }: Value): boolean => !offline || needed.some((key) => path.startsWith(key));
  const { expansions, written } = expandVariables(root, variables, (place, name, problem) => {
    if (isNeeded(place)) place.report(problem);
    else unset.add(name);
  });
  unsetEmptyValues(root);
  const settings = read(root, configSchema);
  const readOnlyAgents = new Map<string, string[]>();
  for (const name of ['gateway', 'openclaw'] as const) {
    readOnlyAgents.set(name, settings.executors[name]?.read_only_agents ?? []);
    if (isSwitchedOff(root.at('executors', name))) settings.executors[name] = undefined;
  }
  if (!hasOwnTokens(settings.auth) && !settings.auth?.oidc) settings.auth = undefined;
  checkSettings(root, settings);
  noteFiles(root, settings, written, variables);
  const caFile = settings.tls.ca_file && resolve(dirname(file), settings.tls.ca_file);
  if (caFile && isNeeded(root.at('tls'))) checkCaFile(root.at('tls', 'ca_file'), caFile);

  const config = {
    ...settings,
    ...resolvePaths(settings, dirname(file)),
    file,
    network: new Network(env, new Trust(caFile)),
    readOnlyAgents,
    sources: loadSources(root.at('sources'), settings.sources, dirname(file), env),
    ignore: settings.ignore.map((text, index) => matchersAt(root.at('ignore', index), text)),
    notifications: compileNotifications(root.at('notifications'), settings.notifications, topScope({}, {}, null)),
    secrets: findSecrets(root, settings, expansions),
    emptySettings: emptySettings(written),
    unsetVariables: [...unset],
  };
  return { config, problems: root.source.problems() };
}

function checkCaFile(place: Value, path: string): void {
  try {
    readCertificates(path);
  } catch (error) {
    place.refuse(messageOf(error));
  }
}

/** The environment for pipelines and notifications. A `${file:PATH}` starts from the config's folder there too. */
export function envOf({ file }: Pick<Config, 'file'>, env: Env): Env {
  return withFiles(env, dirname(file));
}

/** What pipelines may name under this config. */
export function loadOptions(config: Config, customExecutorNames: Iterable<string> = []): LoadOptions {
  return {
    executors: [...customExecutorNames],
    // A folder that holds the pipelines cannot be told from them.
    ...(!isInFolder(config.steps_dir, config.pipelines_dir) && { stepsDir: config.steps_dir }),
    agents: Object.keys(config.agents),
    ...(Object.keys(config.mcp_servers).length > 0 && { mcpServers: config.mcp_servers }),
    notifications: [...config.notifications.keys()],
  };
}

function resolvePaths(
  { database, pipelines_dir, steps_dir, plugins, mcp_servers }: Settings,
  dir: string,
): Pick<Settings, 'database' | 'pipelines_dir' | 'steps_dir' | 'plugins' | 'mcp_servers'> {
  const sqliteFile = /^sqlite:(?:\/\/)?(?!:memory:$)(.+)/.exec(database.url)?.[1];
  return {
    database: sqliteFile ? { url: `sqlite:${resolve(dir, sqliteFile)}` } : database,
    pipelines_dir: resolve(dir, pipelines_dir),
    steps_dir: resolve(dir, steps_dir),
    plugins: plugins.map((plugin) => resolve(dir, plugin)),
    // A bare command is looked up on the PATH.
    mcp_servers: mapValues(mcp_servers, (server) =>
      server.command?.includes('/') ? { ...server, command: resolve(dir, server.command) } : server,
    ),
  };
}
