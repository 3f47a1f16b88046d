import type { Clock } from '../../base/clock.js';
import { Slots } from '../../base/slots.js';
import type { Call, Reply } from '../../engine/executor.js';
import { isReadOnlyAgent } from '../../pipeline/outside-calls.js';
import { RateLimit } from '../rate-limit.js';
import type { RemoteConfig, RemoteExecutor } from './health.js';
import { AgentFailure } from './work.js';

interface Protocol extends Pick<RemoteExecutor, 'health' | 'probe' | 'close'> {
  canReattach: boolean;
  /** `round` is one higher each time that a rate limit makes the call go again. */
  ask: (call: Call, round: number) => Promise<Reply>;
}

/**
 * Adds slots and rate limits to a gateway's protocol. When the gateway passes on its model provider's rate limit, the
 * agent is asked again: never for a side effect, and if it may act, only if it had not yet used a tool.
 */
export function gatewayExecutor(config: RemoteConfig, clock: Clock, protocol: Protocol): RemoteExecutor {
  const { canReattach, ask, ...connection } = protocol;
  const slots = new Slots(config.max_concurrency);
  const rateLimit = new RateLimit(clock);
  const onlyReads = ({ agent }: Call['config']): boolean =>
    isReadOnlyAgent(config.read_only_agents ?? [], typeof agent === 'string' ? agent.trim() : null);
  return {
    ...connection,
    isAgent: true,
    outside: { onlyReads, canReattach },
    acquire: ({ rank, signal, spare }) => slots.acquire(rank, signal, spare),
    limitOf: () => slots,
    call(call) {
      if (call.sideEffect) return ask(call, 0);
      let round = 0;
      const mayAskAgain = (error: unknown): object | null =>
        error instanceof AgentFailure && error.isRateLimit && !(call.mayAct && error.failure.toolCalls?.length)
          ? {}
          : null;
      return rateLimit.run(call, () => ask(call, round++), mayAskAgain);
    },
  };
}
