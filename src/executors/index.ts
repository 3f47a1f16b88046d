import type { Config } from '../config/types.js';
import type { Executor } from '../engine/executor.js';
import { createGatewayExecutor } from './gateway/index.js';
import { createHttpExecutor } from './http.js';
import type { RemoteDeps } from './remote/health.js';

export { isRemote, type Health, type RemoteExecutor } from './remote/health.js';

export interface ExecutorDeps extends RemoteDeps {
  /** Gets the stored OpenClaw device key, or stores the one that `create` makes. */
  deviceKey: (create: () => string) => Promise<string>;
}

/** The built-in executors that this config can use, by name. None connects until it is called. */
export function createExecutors(config: Config, deps: ExecutorDeps): Map<string, Executor> {
  const { gateway } = config.executors;
  const executors = new Map([['http', createHttpExecutor()]]);
  if (gateway) executors.set('gateway', createGatewayExecutor(gateway, deps));
  return executors;
}
