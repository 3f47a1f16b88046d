import { createAzure } from '@ai-sdk/azure';
import { mendReply } from './chat-reply.js';
import { withOptions } from './options.js';
import type { Api } from './request.js';
import { askResponses } from './responses.js';
import { baseOf, fetchFor, keyOfProvider } from './transport.js';

const CHAT_OPTION_PATHS = { max_tokens: 'max_completion_tokens' };

/** `base_url` is a resource's endpoint, or any longer address that the portal shows for a deployment. */
export const generate: Api['generate'] = (params, target) => {
  const { provider, modelId, options, workarounds } = target;
  const { href, pathname, searchParams } = new URL(provider.base_url ?? '');
  const apiKey = keyOfProvider(provider);
  const root = baseOf(href)
    .replace(/(\/v1|\/deployments(\/[^/]+)?)$/, '')
    .replace(/^\w+:\/\/[^/]+(\/api\/projects\/[^/]+)?$/, '$&/openai');
  const apiVersion = provider.api_version ?? searchParams.get('api-version') ?? '';

  // A dated version has Chat Completions under each deployment's own path.
  if (/^\d/.test(apiVersion) && !pathname.endsWith('/responses') && !workarounds.has('responsesApi')) {
    const fetch = fetchFor(provider, {
      request: (body) => withOptions(body, options, CHAT_OPTION_PATHS),
      reply: mendReply,
    });
    const azure = createAzure({ apiKey, baseURL: root, apiVersion, useDeploymentBasedUrls: true, fetch });
    return azure.chat(modelId).doGenerate(params);
  }
  // The Responses API is asked at v1, which refuses a dated version.
  const url = new URL(href);
  if (/^\d/.test(url.searchParams.get('api-version') ?? '')) url.searchParams.delete('api-version');
  return askResponses((fetch) => createAzure({ apiKey, baseURL: `${root}/v1`, fetch }).responses(modelId), params, {
    ...target,
    provider: { ...provider, base_url: url.href },
  });
};
