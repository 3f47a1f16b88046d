import { silentLog } from '../../src/base/log.js';
import { Masker } from '../../src/base/masker.js';
import { VirtualClock } from '../../src/base/virtual-clock.js';
import { createGatewayExecutor } from '../../src/executors/gateway/index.js';
import { startGateway } from '../support/gateway.js';
import { executorContract } from './contract.js';

const token = 'operator-token';

function connect(url, { clock = new VirtualClock(), ...config } = {}) {
  return createGatewayExecutor(
    { url, token, max_concurrency: 10, ...config },
    { clock, log: silentLog, masker: new Masker() },
  );
}

executorContract('gateway', async () => {
  const gateway = await startGateway({ token });
  const answers = {
    answer: () => 'fine',
    hang: (call) => call.hold(),
    failed: () => Promise.reject(new Error('All models exhausted (openai/m): OpenAI HTTP 503: busy')),
    dropped: (call) => call.drop(),
  };
  return {
    executor: connect(gateway.url),
    config: { agent: 'triage' },
    async behave(how) {
      if (how === 'unreachable') await gateway.close();
      else if (how === 'refused') gateway.refuse = () => 'agent not found: triage';
      else gateway.answer = answers[how];
    },
    received: () => gateway.count,
    cancelled: () => gateway.calls.filter((call) => call.cancelled).length,
    close: gateway.close,
  };
});
