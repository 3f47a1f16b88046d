// OpenAI's Responses API, which Azure serves too.
import { keyOf } from '../../../base/hash.js';
import { isWorthCaching } from './caching.js';
import { withOptions } from './options.js';
import type { Model, ModelRequest, Target, Turn } from './request.js';
import { fetchFor } from './transport.js';

const OPTION_PATHS = { max_tokens: 'max_output_tokens', reasoning_effort: 'reasoning.effort' };
const DOES_NOT_REASON = /gpt-[34]|gpt-5-chat/;

export function askResponses(
  connect: (fetch: ReturnType<typeof fetchFor>) => Model,
  params: ModelRequest,
  target: Target,
): PromiseLike<Turn> {
  const { provider, modelId, options, workarounds } = target;
  const mayReason = !DOES_NOT_REASON.test(modelId) && !workarounds.has('noEncryptedReasoning');
  // The library guesses from the name whether a model reasons, and a deployment's name says nothing.
  const include = mayReason ? ['reasoning.encrypted_content'] : undefined;
  const settings = {
    // Nothing is left with the provider, as zero data retention demands. The reasoning comes along instead.
    store: false,
    // It sends a conversation's turns to the machine that has its cache.
    promptCacheKey: isWorthCaching(params, target)
      ? keyOf(params.prompt.find(({ role }) => role === 'user'))
      : undefined,
  };
  const model = connect(
    fetchFor(provider, { request: (body) => withOptions({ ...body, include }, options, OPTION_PATHS) }),
  );
  return model.doGenerate({
    ...params,
    // Strict is the default here, and makes the model fill in every optional input.
    tools: params.tools?.map((tool) => ({ ...tool, strict: false })),
    providerOptions: { openai: settings, azure: settings },
  });
}
