import type { Clock } from '../../base/clock.js';
import type { Network } from '../../base/connections.js';
import { suggest } from '../../base/nearest.js';
import { own } from '../../base/values.js';
import type { Config } from '../../config/types.js';
import type { Call } from '../../engine/executor.js';
import { notSentError } from '../errors.js';
import { RateLimit } from '../rate-limit.js';
import { settingsOf } from '../remote/settings.js';
import { ProviderSlots } from './provider-slots.js';

export type Agent = Config['agents'][string] & { name: string };
export type Provider = Config['providers'][string] & {
  name: string;
  slots: ProviderSlots;
  rateLimit: RateLimit;
  network: Network;
};

/** The agent, provider and model that answer one call. */
export interface Assignment {
  agent: Agent;
  provider: Provider;
  modelId: string;
}

const OPENAI_HOST = 'api.openai.com';

/** The config's agents, and its providers with what their calls share. */
export class AgentDirectory {
  private readonly providers = new Map<string, Provider>();

  constructor(
    private readonly config: Pick<Config, 'providers' | 'agents' | 'network'>,
    clock: Clock,
  ) {
    for (const [name, settings] of Object.entries(config.providers)) {
      const shared = { slots: new ProviderSlots(settings.max_concurrency, name), rateLimit: new RateLimit(clock) };
      this.providers.set(name, { ...settings, name, network: config.network, ...shared });
    }
  }

  /** Reads a step's `executor_config`. Throws a `CallError` that names the wrong setting. */
  assign(config: Call['config']): Assignment {
    const { agent: name, model } = settingsOf({ config });
    const agent = own(this.config.agents, name);
    if (!agent)
      throw notSentError(`there is no agent "${name}" under agents${suggest(name, Object.keys(this.config.agents))}`);
    const [usual = ''] = agent.model.split('/');
    const chosen = model && !model.includes('/') ? `${usual}/${model}` : (model ?? agent.model);
    // Only the first slash divides: `vllm/Qwen/Qwen3-32B`.
    const [providerName = '', ...rest] = chosen.split('/');
    const provider = this.providers.get(providerName);
    const modelId = rest.join('/');
    if (!modelId) throw notSentError(`model "${chosen}" must be written PROVIDER/MODEL`);
    if (!provider) {
      const hint = suggest(providerName, this.providers.keys());
      throw notSentError(`model "${chosen}" starts with "${providerName}", which is not under providers${hint}`);
    }
    if (!provider.api_key?.trim() && needsKey(provider)) {
      throw notSentError(`providers.${providerName}.api_key is not set, so agent "${name}" cannot be asked`);
    }
    return { agent: { ...agent, name }, provider, modelId };
  }
}

function needsKey({ type, base_url }: Provider): boolean {
  return type === 'anthropic' || !base_url || new URL(base_url).hostname === OPENAI_HOST;
}
