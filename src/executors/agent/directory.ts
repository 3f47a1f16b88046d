import type { Network } from '../../base/connections.js';
import { suggest } from '../../base/nearest.js';
import { own } from '../../base/values.js';
import { latest } from '../../config/rotation.js';
import type { Config } from '../../config/types.js';
import { variablesFor } from '../../config/unset.js';
import type { Call } from '../../engine/executor.js';
import { notSentError } from '../errors.js';
import { RateLimit } from '../rate-limit.js';
import type { RemoteDeps } from '../remote/health.js';
import { settingsOf } from '../remote/settings.js';
import { ProviderSlots } from './provider-slots.js';
import type { Workaround } from './providers/workarounds.js';

export type AgentSettings = Pick<Config, 'providers' | 'agents' | 'emptySettings'>;
export type Agent = Config['agents'][string] & { name: string };
export type Provider = Config['providers'][string] & {
  name: string;
  slots: ProviderSlots;
  rateLimit: RateLimit;
  network: Network;
  /** Its settings, with their files read again. */
  latest: () => Config['providers'][string];
  /** By model, what its server has turned out to need. */
  workarounds: Map<string, ReadonlySet<Workaround>>;
};

/** The agent, provider and model that answer one call. */
export interface Assignment {
  agent: Agent;
  provider: Provider;
  modelId: string;
  options: Agent['options'];
}

const OPENAI_HOST = 'api.openai.com';

/** The config's agents, and its providers with what their calls share. */
export class AgentDirectory {
  private readonly providers = new Map<string, Provider>();

  constructor(
    private readonly config: AgentSettings,
    { clock, masker, network }: RemoteDeps,
  ) {
    for (const [name, settings] of Object.entries(config.providers)) {
      this.providers.set(name, {
        ...settings,
        name,
        network,
        slots: new ProviderSlots(settings.max_concurrency, name),
        rateLimit: new RateLimit(clock),
        latest: () => latest(settings, masker),
        workarounds: new Map(),
      });
    }
  }

  /** Reads a step's `executor_config`. Throws a `CallError` that names the wrong setting. */
  assign(config: Call['config']): Assignment {
    const { agent: name, model } = settingsOf({ config });
    const agent = own(this.config.agents, name);
    if (!agent)
      throw notSentError(`there is no agent "${name}" under agents${suggest(name, Object.keys(this.config.agents))}`);
    const [usual = ''] = agent.model.split('/');
    const chosen = qualifiedModel(agent.model, model);
    // Only the first slash divides: `vllm/Qwen/Qwen3-32B`.
    const [providerName = '', ...rest] = chosen.split('/');
    const provider = this.providers.get(providerName);
    const modelId = rest.join('/');
    if (!modelId) throw notSentError(`model "${chosen}" must be written PROVIDER/MODEL`);
    if (!provider) {
      const hint = suggest(providerName, this.providers.keys());
      throw notSentError(`model "${chosen}" starts with "${providerName}", which is not under providers${hint}`);
    }
    const unset = unsetProviderGap(this.config, name, providerName);
    if (unset) throw notSentError(`${unset.detail}; ${unset.cure}`);
    // Options are in one provider's terms, which another would refuse.
    return { agent: { ...agent, name }, provider, modelId, options: providerName === usual ? agent.options : {} };
  }
}

/** `provider/model`. A step's own model that names no provider is one of the agent's provider. */
export function qualifiedModel(ofAgent: string, ofStep: string | undefined): string {
  return ofStep && !ofStep.includes('/') ? `${ofAgent.split('/')[0] ?? ''}/${ofStep}` : (ofStep ?? ofAgent);
}

/** Why the agent cannot be asked through this provider, if a setting is missing. */
export function unsetProviderGap(
  config: AgentSettings,
  agent: string,
  providerName: string,
): { detail: string; cure: string } | null {
  const provider = own(config.providers, providerName);
  const key = provider && unsetKeyOf(provider);
  if (!key) return null;
  const path = `providers.${providerName}.${key}`;
  return {
    detail: `${path} is not set, so agent "${agent}" cannot be asked`,
    cure: `set ${variablesFor(config, path) || 'it'} and restart`,
  };
}

function unsetKeyOf({ type, api_key, base_url, headers, region }: Config['providers'][string]): string | null {
  if (type === 'bedrock') return (region ?? base_url) ? null : 'region';
  if (type === 'azure' && !base_url) return 'base_url';
  // A gateway may take its key in any header.
  if (api_key?.trim() || Object.keys(headers).length > 0) return null;
  const isOwnServer = type.startsWith('openai') && base_url && new URL(base_url).hostname !== OPENAI_HOST;
  return isOwnServer ? null : 'api_key';
}
