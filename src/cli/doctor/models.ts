import { generateText } from 'ai';
import type { Clock } from '../../base/clock.js';
import { truncate } from '../../base/text.js';
import type { Config } from '../../config/types.js';
import { modelOf, providerError } from '../../executors/agent/model.js';
import { AgentDirectory } from '../../executors/agent/directory.js';
import { failed, type Finding, ok } from './finding.js';

const LONGEST_ERROR_CHARS = 500;

/** Asks an agent's model for one word, with no tools, which alone proves the key and the model's name. */
export async function askModel(config: Config, agent: string, clock: Clock): Promise<Finding[]> {
  const { provider, modelId } = new AgentDirectory(config, clock).assign({ agent });
  const check = `model ${provider.name}/${modelId}`;
  try {
    const maxOutputTokens = provider.type === 'anthropic' ? 16 : undefined;
    await generateText({ model: await modelOf(provider, modelId), prompt: 'Say OK.', maxOutputTokens, maxRetries: 0 });
    return [ok(check, 'it answers')];
  } catch (error) {
    const { message } = providerError(error, provider, clock.now());
    return [
      failed(
        check,
        truncate(message, LONGEST_ERROR_CHARS),
        `check providers.${provider.name} and agents.${agent}.model`,
      ),
    ];
  }
}
