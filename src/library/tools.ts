// `executor: tool` for one run of the library. It loads only where a source or a server is given.
import { systemClock } from '../base/clock.js';
import type { Network } from '../base/connections.js';
import { silentLog } from '../base/log.js';
import type { Masker } from '../base/masker.js';
import type { Env } from '../base/variables.js';
import { configFromObject } from '../config/load.js';
import { sourcesServing } from '../config/sources/choose.js';
import type { Executor } from '../engine/executor.js';
import type { RunInput } from '../engine/host.js';
import { Servers } from '../executors/tools/servers.js';
import { createToolExecutor } from '../executors/tools/executor.js';
import type { LoadOptions } from '../pipeline/types.js';

interface LibraryTools extends Pick<RunInput, 'sources'>, Pick<LoadOptions, 'mcpServers'> {
  executor: Executor;
}

/** Throws a `LoadError` if `settings` would not do in a config file. */
export function openTools(
  settings: object,
  alerts: RunInput['alerts'],
  { env, masker, network }: { env: Env; masker: Masker; network: Network },
): LibraryTools {
  const config = configFromObject(settings, env);
  for (const secret of config.secrets) masker.add(secret);
  const deps = { clock: systemClock, log: silentLog, masker, network };
  return {
    executor: createToolExecutor(new Servers(config, deps), deps),
    mcpServers: config.mcp_servers,
    ...sourcesServing(config.sources, alerts),
  };
}
