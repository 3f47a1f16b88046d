import type { Config } from '../config/types.js';
import type { Executor } from '../engine/executor.js';
import { createAgentExecutor } from './agent/index.js';
import { Servers } from './tools/servers.js';
import { createGatewayExecutor } from './gateway/index.js';
import { createHttpExecutor } from './http.js';
import { createOpenClawExecutor, type OpenClawDeps } from './openclaw/index.js';
import { createToolExecutor } from './tools/executor.js';

export { isRemote, type Health } from './remote/health.js';

/** The built-in executors that this config can use, by name. None connects until it is called. */
export function createExecutors(config: Config, deps: OpenClawDeps): Map<string, Executor> {
  const { gateway, openclaw } = config.executors;
  const servers = new Servers(config, deps);
  const executors = new Map([
    ['http', createHttpExecutor(deps.network)],
    ['tool', createToolExecutor(servers, deps)],
  ]);
  if (gateway) executors.set('gateway', createGatewayExecutor(gateway, deps));
  if (openclaw) executors.set('openclaw', createOpenClawExecutor(openclaw, deps));
  if (Object.keys(config.agents).length > 0) executors.set('agent', createAgentExecutor(config, deps, servers));
  return executors;
}
