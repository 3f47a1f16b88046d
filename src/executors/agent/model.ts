import { APICallError, type LanguageModel } from 'ai';
import { connectErrorIn } from '../../base/network/connect-error.js';
import { messageOf } from '../../base/text.js';
import { CallError, type Failure } from '../../engine/executor.js';
import { retryAfterMs } from '../errors.js';
import { agentFetch, rootCauseOf } from './fetch.js';
import type { Provider } from './directory.js';

export type Model = Extract<LanguageModel, { specificationVersion: 'v3' }>;

const USUAL_URL = { anthropic: 'https://api.anthropic.com', openai_compatible: 'https://api.openai.com/v1' };

// These come as 429 too, but no wait mends them. Gemini says "quota" of its ordinary limits, so that word proves nothing.
const NOT_TEMPORARY = /insufficient_quota|exceeded_current_quota|billing_not_active|spend_limit|Request too large for/;

/** The key and the URL are always passed, or the library would take them from the environment. */
export async function modelOf(provider: Provider, modelId: string): Promise<Model> {
  const url = (provider.base_url ?? USUAL_URL[provider.type]).replace(/\/+$/, '');
  const options = { apiKey: provider.api_key?.trim() ?? '', fetch: agentFetch(provider.network) };
  if (provider.type === 'anthropic') {
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    // Anthropic's own clients take the URL without its version, and this library with it.
    return createAnthropic({ ...options, baseURL: url.replace(/(\/v1)?$/, '/v1') })(modelId);
  }
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  return createOpenAICompatible({ ...options, name: 'openaiCompatible', baseURL: url })(modelId);
}

/** A rate limit, or Anthropic's 529 for being overloaded. */
export function rateLimitIn(error: unknown, now: number): { retryAfterMs?: number } | null {
  if (!APICallError.isInstance(error) || ![429, 529].includes(error.statusCode ?? 0)) return null;
  return NOT_TEMPORARY.test(error.responseBody ?? '') ? null : { retryAfterMs: askedWait(error, now) };
}

function askedWait({ responseHeaders: headers }: APICallError, now: number): number | undefined {
  return Number(headers?.['retry-after-ms']) || retryAfterMs(headers?.['retry-after'], now);
}

/** A failed model request, in words that name the setting to check. */
export function providerError(error: unknown, { name }: Provider, now: number): CallError {
  if (error instanceof CallError) return new CallError(`provider ${name} is ${error.message}`, error.failure);
  const failed = (message: string, failure: Failure): CallError =>
    new CallError(`provider ${name} ${message}`, failure);
  if (!APICallError.isInstance(error) || !error.statusCode) {
    const { message } = rootCauseOf(error);
    return failed(`failed: ${message}`, { isRetryable: true, notSent: connectErrorIn(error) !== undefined });
  }

  const { statusCode: status } = error;
  if (status < 300) {
    return failed(`sent a reply that could not be read: ${messageOf(error)}`, { isRetryable: true, notSent: false });
  }
  const said = error.data === undefined && error.responseBody ? error.responseBody : error.message;
  return failed(`answered HTTP ${status}${cureFor(status, name)}: ${said}`, {
    isRetryable: status === 408 || status === 409 || status >= 500,
    notSent: status < 500 && status !== 408,
    retryAfterMs: askedWait(error, now),
  });
}

function cureFor(status: number, provider: string): string {
  if (status === 401 || status === 403) return ` (check providers.${provider}.api_key)`;
  if (status === 404) return ` (check the model's name and providers.${provider}.base_url)`;
  return status < 400 ? ` (redirects are not followed: check providers.${provider}.base_url)` : '';
}
