import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { withOptions } from './options.js';
import type { Api } from './request.js';
import { baseOf, fetchFor, keyOfProvider } from './transport.js';

const OPTION_PATHS = {
  max_tokens: 'generationConfig.maxOutputTokens',
  temperature: 'generationConfig.temperature',
  top_p: 'generationConfig.topP',
  reasoning_effort: 'generationConfig.thinkingConfig.thinkingLevel',
};

/** Gemini caches a repeated start of a prompt by itself. */
export const generate: Api['generate'] = (params, { provider, modelId, options }) => {
  const url = baseOf(provider.base_url ?? 'https://generativelanguage.googleapis.com');
  return createGoogleGenerativeAI({
    apiKey: keyOfProvider(provider),
    // Google's own clients take the URL without its version.
    baseURL: /\/v\d\w*(\/|$)/.test(new URL(url).pathname) ? url : `${url}/v1beta`,
    fetch: fetchFor(provider, { request: (body) => withOptions(body, options, OPTION_PATHS) }),
  })(modelId).doGenerate(params);
};
