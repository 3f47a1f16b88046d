import { createAnthropic } from '@ai-sdk/anthropic';
import { markedForCaching } from './caching.js';
import { withOptions } from './options.js';
import type { Api } from './request.js';
import { baseOf, fetchFor, keyOfProvider } from './transport.js';

// Anthropic demands a limit. Most other providers get none, since they disagree on its name and on what is too high.
const OUTPUT_TOKENS = 16_384;
const OPTION_PATHS = { reasoning_effort: 'output_config.effort' };

export const generate: Api['generate'] = (params, target) => {
  const { provider, modelId, options } = target;
  const model = createAnthropic({
    apiKey: keyOfProvider(provider),
    // Anthropic's own clients take the URL without its version, and this library with it.
    baseURL: baseOf(provider.base_url ?? 'https://api.anthropic.com').replace(/(\/v1)?$/, '/v1'),
    fetch: fetchFor(provider, { request: (body) => withOptions(body, options, OPTION_PATHS) }),
  })(modelId);
  const marked = markedForCaching(params, target, { anthropic: { cacheControl: { type: 'ephemeral' } } });
  return model.doGenerate({ ...marked, maxOutputTokens: OUTPUT_TOKENS });
};
