import { latest } from '../../config/rotation.js';
import type { Call, Reply } from '../../engine/executor.js';
import { gatewayExecutor } from '../remote/executor.js';
import { endpointOf } from '../remote/handshake.js';
import { HealthRecord, type RemoteConfig, type RemoteDeps, type RemoteExecutor } from '../remote/health.js';
import { settingsOf } from '../remote/settings.js';
import { exchange, Unanswered } from './exchange.js';
import { SocketPool } from './pool.js';

// The gateway would report only the first 3,000 characters of a result, and the record keeps the end too.
// Its agent's model has read every result, so together they stay far below a frame's limit.
const REPORTED_RESULT_CHARS = 1024 * 1024;

export function createGatewayExecutor(config: RemoteConfig, deps: RemoteDeps): RemoteExecutor {
  const health = new HealthRecord(deps);
  const pool = new SocketPool(
    endpointOf('gateway', config, deps),
    () => latest(config, deps.masker).token ?? '',
    health,
  );

  async function ask(call: Call, round: number): Promise<Reply> {
    const { agent, sessionKey, model, thinkingLevel } = settingsOf(call);
    const params = {
      agentId: agent,
      sessionKey: sessionKey ?? `agent:${agent}:tocsin:${call.key}${round ? `:${round}` : ''}`,
      message: call.prompt,
      model,
      thinkingLevel,
      traceToolResultMax: REPORTED_RESULT_CHARS,
      traceparent: call.traceparent,
    };
    // Nobody can tell a pooled socket that went stale from one that died after the request arrived.
    // A read is simply sent again; any other call gets a socket that has just answered.
    const pooled = call.sideEffect ? undefined : call.mayAct ? await pool.takeTested() : pool.take();
    if (pooled) {
      try {
        return await exchange(pool, pooled, params, call, deps.masker);
      } catch (error) {
        if (!(error instanceof Unanswered) || call.mayAct) throw error;
        pool.closeIdle();
      }
    }
    return exchange(pool, await pool.dial(call.signal), params, call, deps.masker);
  }

  return gatewayExecutor(config, deps.clock, {
    canReattach: false,
    ask,
    health: () => health.current,
    probe: () => health.after(pool.dial(new AbortController().signal)),
    close() {
      pool.close();
      return Promise.resolve();
    },
  });
}
