import { createOpenAI } from '@ai-sdk/openai';
import type { Api } from './request.js';
import { askResponses } from './responses.js';
import { baseOf, keyOfProvider } from './transport.js';

export const generate: Api['generate'] = (params, target) => {
  const { provider, modelId } = target;
  const baseURL = baseOf(provider.base_url ?? 'https://api.openai.com').replace(/^\w+:\/\/[^/]+$/, '$&/v1');
  const apiKey = keyOfProvider(provider);
  return askResponses((fetch) => createOpenAI({ apiKey, baseURL, fetch }).responses(modelId), params, target);
};
