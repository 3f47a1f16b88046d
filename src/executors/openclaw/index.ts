import { waitAtMost } from '../../base/clock.js';
import { messageOf } from '../../base/text.js';
import { latest } from '../../config/rotation.js';
import { type Call, CallError, type Reply } from '../../engine/executor.js';
import { gatewayExecutor } from '../remote/executor.js';
import { fieldsOf, textOf, type Frame } from '../remote/frame.js';
import { endpointOf } from '../remote/handshake.js';
import { HealthRecord, type RemoteConfig, type RemoteDeps, type RemoteExecutor } from '../remote/health.js';
import { AgentFailure } from '../remote/work.js';
import { ConnectionLost } from './connection.js';
import { Connector, type Access, type DeviceKeyStore } from './connector.js';
import { IncompleteTurn } from './result.js';
import { Turn, type TurnHost } from './turn.js';

export interface OpenClawDeps extends RemoteDeps {
  deviceKey: DeviceKeyStore;
}

const LAST_ABORTS_MS = 2000;

export function createOpenClawExecutor(config: RemoteConfig, deps: OpenClawDeps): RemoteExecutor {
  const { clock, log, masker } = deps;
  const health = new HealthRecord(deps);
  const connector = new Connector(
    endpointOf('openclaw', config, deps),
    () => latest(config, masker).token,
    deps.deviceKey,
    health,
  );
  const aborts = new Set<Promise<void>>();

  async function abort(access: Access, params: Frame, triesLeft: number): Promise<void> {
    try {
      const reply = await (await connector.connect(access)).request({ method: 'chat.abort', params });
      if (reply.ok !== true) throw new Error(textOf(fieldsOf(reply.error).message));
    } catch (error) {
      if (error instanceof ConnectionLost && triesLeft > 0) return abort(access, params, triesLeft - 1);
      const cause = masker.text(messageOf(error));
      log.warn(`could not abort a turn on ${connector.label}, so it may run until its timeout: ${cause}`);
    }
  }

  const host: TurnHost = {
    connector,
    clock,
    masker,
    stop(access, turn) {
      const aborting: Promise<void> = abort(access, turn, 1).finally(() => aborts.delete(aborting));
      aborts.add(aborting);
    },
  };

  async function ask(call: Call, round: number): Promise<Reply> {
    const turn = new Turn(host, call, String(round));
    try {
      return await turn.run();
    } catch (error) {
      if (!(error instanceof AgentFailure) || !turn.isRepeat || call.sideEffect) throw error;
      // Tool events were missed while disconnected, so the agent may have acted even if the error is a rate limit.
      // A resumed call's later rounds only look for the turns of the earlier process.
      if (call.mayAct) throw call.resumed ? error : new CallError(error.message, error.failure);
      // This is how a key fails that has left the gateway's memory but is still in its session's history.
      if (!(error instanceof IncompleteTurn)) throw error;
      return new Turn(host, call, `${round}-anew`).run();
    }
  }

  return gatewayExecutor(config, clock, {
    canReattach: true,
    ask,
    health: () => health.current,
    probe: ({ setsModel } = {}) => health.after(connector.dial(setsModel ? 'admin' : 'write')),
    async close() {
      await waitAtMost(clock, LAST_ABORTS_MS, Promise.all(aborts));
      connector.close();
    },
  });
}
