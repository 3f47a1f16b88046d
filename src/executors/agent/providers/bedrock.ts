import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
import type { JSONValue } from 'ai';
import type { Provider } from '../directory.js';
import { markedForCaching } from './caching.js';
import { withOptions } from './options.js';
import type { Api } from './request.js';
import { baseOf, fetchFor, keyOfProvider } from './transport.js';

const OPTION_PATHS = {
  max_tokens: 'inferenceConfig.maxTokens',
  temperature: 'inferenceConfig.temperature',
  top_p: 'inferenceConfig.topP',
  // The library puts it where the model's maker takes it.
  reasoning_effort: 'reasoningConfig.maxReasoningEffort',
};
// Bedrock counts a request's limit against the quota before it starts, and Claude's own is up to eight times this.
const CLAUDE_LIMIT = { inferenceConfig: { maxTokens: 16_384 } };
const CLAUDE_4_OR_LATER = /claude-(?!3|v|instant)/;
const REGION_IN_HOST = /bedrock-runtime(?:-fips)?\.([a-z\d-]+)\./;

export const generate: Api['generate'] = async (params, target) => {
  const { provider, modelId, options } = target;
  const region = provider.region ?? REGION_IN_HOST.exec(provider.base_url ?? '')?.[1];
  const model = createAmazonBedrock({
    region,
    baseURL: provider.base_url && baseOf(provider.base_url),
    fetch: fetchFor(provider),
    ...(await signIn(provider, region)),
  })(modelId);
  // The library signs the body, so the options must be in it by then.
  const bedrock = withOptions(CLAUDE_4_OR_LATER.test(modelId) ? CLAUDE_LIMIT : {}, options, OPTION_PATHS);
  return model.doGenerate({
    ...markedForCaching(params, target, { bedrock: { cachePoint: { type: 'default' } } }),
    // Bedrock cannot forbid tools. Asked to, the library drops them, and with them every result so far.
    toolChoice: undefined,
    providerOptions: { bedrock: bedrock as Record<string, JSONValue> },
  });
};

async function signIn(provider: Provider, region?: string): Promise<Parameters<typeof createAmazonBedrock>[0]> {
  const { headers, access_key_id: accessKeyId, secret_access_key: secretAccessKey, session_token } = provider;
  // A gateway's own Authorization takes the place of this key's.
  const apiKey = keyOfProvider(provider) || (new Headers(headers).has('authorization') ? 'unused' : '');
  if (apiKey || accessKeyId) return { apiKey, accessKeyId, secretAccessKey, sessionToken: session_token };
  const { awsCredentials } = await import('./aws-credentials.js');
  const credentials = await awsCredentials(provider, region);
  return { apiKey, credentialProvider: () => Promise.resolve(credentials) };
}
