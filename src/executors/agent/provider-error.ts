import { APICallError } from 'ai';
import { SHORTEST_SECRET } from '../../base/credentials.js';
import { MASK } from '../../base/masker.js';
import { connectErrorIn } from '../../base/network/connect-error.js';
import { messageOf } from '../../base/text.js';
import { CallError, type Failure } from '../../engine/executor.js';
import { NO_WAIT_MENDS, retryAfterMs } from '../errors.js';
import type { Provider } from './directory.js';
import { rootCauseOf } from './fetch.js';

// Gemini has no header for it.
const RETRY_DELAY = /"retryDelay":\s*"([\d.]+)s"/;
// AWS quotes a request whose signature is wrong, with its session token.
const QUOTED_REQUEST = /The Canonical String for this request.*/s;
// 424 is Bedrock's word for a model that failed.
const PASSING = [408, 409, 424];

/** A rate limit, or Anthropic's 529 for being overloaded. */
export function rateLimitIn(error: unknown, now: number): { retryAfterMs?: number } | null {
  if (!APICallError.isInstance(error) || ![429, 529].includes(error.statusCode ?? 0)) return null;
  return NO_WAIT_MENDS.test(error.responseBody ?? '') ? null : { retryAfterMs: askedWait(error, now) };
}

function askedWait({ responseHeaders: headers, responseBody = '' }: APICallError, now: number): number | undefined {
  const after = headers?.['retry-after'] ?? RETRY_DELAY.exec(responseBody)?.[1];
  return Number(headers?.['retry-after-ms']) || retryAfterMs(after, now);
}

/** A failed model request, in words that name the setting to check. */
export function providerError(error: unknown, provider: Provider, now: number): CallError {
  const failed = (message: string, failure: Failure): CallError =>
    new CallError(`provider ${provider.name} ${message}`, failure);
  if (error instanceof CallError) return failed(`is ${error.message}`, error.failure);
  if (!APICallError.isInstance(error) || !error.statusCode) {
    const { message } = rootCauseOf(error);
    return failed(`failed: ${message}`, { isRetryable: true, notSent: connectErrorIn(error) !== undefined });
  }

  const { statusCode: status, responseBody = '' } = error;
  if (status < 300) {
    return failed(`sent a reply that could not be read: ${messageOf(error)}`, { isRetryable: true, notSent: false });
  }
  const said = error.data === undefined && responseBody ? responseBody : error.message;
  const cure = cureFor(status, responseBody, provider);
  return failed(`answered HTTP ${status}${cure && ` (${cure})`}: ${withoutSecrets(said, provider)}`, {
    isRetryable: PASSING.includes(status) || status >= 500,
    notSent: status < 500 && status !== 408,
    retryAfterMs: askedWait(error, now),
  });
}

/** The masker lets a header that is a plain word or a link pass, and only here could it come back. */
function withoutSecrets(said: string, { headers }: Provider): string {
  return Object.values(headers)
    .filter(({ length }) => length >= SHORTEST_SECRET)
    .reduce((text, value) => text.replaceAll(value, MASK), said.replace(QUOTED_REQUEST, ''));
}

function cureFor(status: number, body: string, { name, type, api_key, headers }: Provider): string {
  const setting = `providers.${name}`;
  // Gemini answers a wrong key with 400.
  if (status === 401 || status === 403 || body.includes('API_KEY_INVALID')) {
    if (type === 'bedrock') return `check ${setting}: its credentials need bedrock:InvokeModel on this model`;
    return `check ${setting}.${!api_key && Object.keys(headers).length > 0 ? 'headers' : 'api_key'}`;
  }
  if (status === 404) return `check the ${type === 'azure' ? 'deployment' : 'model'}'s name and ${setting}.base_url`;
  return status < 400 ? `redirects are not followed: check ${setting}.base_url` : '';
}
