import { type ClientRequest, STATUS_CODES } from 'node:http';
import type { Readable } from 'node:stream';
import { text as readText } from 'node:stream/consumers';
import type { AxiosRequestConfig, AxiosResponse } from 'axios';
import { type Network, preloadHttp } from '../base/connections.js';
import { tryParseJson, withExactIds } from '../base/json.js';
import { LIMITS } from '../base/limits.js';
import { hideLookalikes } from '../base/lookalikes.js';
import { messageOf, oneLine, truncate } from '../base/text.js';
import { CallError, type Executor } from '../engine/executor.js';
import { outage, retryAfterMs } from './errors.js';
import { buildRequest, withoutRequest, type HttpConfig, type HttpRequest } from './http-request.js';

export type { HttpConfig } from './http-request.js';

interface HttpOutput {
  summary: string;
  status_code: number;
  body: unknown;
}

type HttpResponse = Pick<AxiosResponse<Readable>, 'status' | 'headers' | 'data'>;

const ERROR_BODY_CHARS = 300;

export class ReplyTooLarge extends CallError {
  constructor(summary: string) {
    const message = `${summary}, but its reply is larger than ${LIMITS.httpReplyBytes} bytes`;
    super(message, { isRetryable: false, notSent: false });
  }
}

export function createHttpExecutor(network: Network): Executor {
  return {
    isAgent: false,
    call: async (call) => ({ answer: await sendHttp(network, call.config, call.signal, call.sideEffect) }),
    preload: preloadHttp,
  };
}

/** Sends one request. Rejects with a `CallError` unless the status is 2xx or in `accept`. */
export async function sendHttp(
  network: Network,
  config: HttpConfig,
  signal: AbortSignal,
  sideEffect: boolean = false,
): Promise<HttpOutput> {
  const request = buildRequest(config);
  const onlyReads = !sideEffect && (request.method === 'GET' || request.method === 'HEAD');
  // Nobody can tell a pooled socket that went stale from one that died after the request arrived.
  // A read is simply sent again; anything else gets a connection of its own.
  return judgeResponse(request, await exchange(network, request, signal, onlyReads));
}

/** The step's output, or the `CallError` that this response comes to. */
export async function judgeResponse(request: HttpRequest, response: HttpResponse): Promise<HttpOutput> {
  const summary = `${request.label} answered ${response.status} ${STATUS_CODES[response.status] ?? ''}`.trimEnd();
  if (Math.floor(response.status / 100) !== 2 && !request.accept.includes(response.status)) {
    throw await statusError(summary, request, response);
  }
  try {
    return { summary, status_code: response.status, body: bodyOf(await readText(response.data), response) };
  } catch (error) {
    if ((error as { code?: unknown }).code === 'ERR_BAD_RESPONSE') throw new ReplyTooLarge(summary);
    const message = `${summary}, but its reply could not be read: ${messageOf(error)}`;
    throw new CallError(message, { isRetryable: true, notSent: false });
  }
}

async function exchange(
  network: Network,
  request: HttpRequest,
  signal: AbortSignal,
  pooled: boolean,
): Promise<AxiosResponse<Readable>> {
  const wire = { connected: false, reused: false };
  const watch = (outgoing: ClientRequest): unknown =>
    outgoing.once('socket', () => Object.assign(wire, { connected: true, reused: outgoing.reusedSocket }));
  const config: AxiosRequestConfig = {
    method: request.method,
    url: request.url.href,
    // Left alone, axios would call an empty POST a form.
    headers: { 'content-type': false, ...request.headers },
    data: request.body,
    signal,
    responseType: 'stream',
    maxContentLength: LIMITS.httpReplyBytes,
    maxRedirects: 0,
    validateStatus: null,
  };
  try {
    return await network.request<Readable>(config, pooled, watch);
  } catch (error) {
    if (wire.reused && !signal.aborted) return exchange(network, request, signal, false);
    const cause = signal.aborted ? messageOf(signal.reason) : messageOf(error).trim();
    if (!wire.connected && !signal.aborted) throw outage(`${request.label} could not connect: ${cause}`);
    throw new CallError(`${request.label} got no answer: ${cause}`, { isRetryable: true, notSent: false });
  }
}

async function statusError(summary: string, request: HttpRequest, response: HttpResponse): Promise<CallError> {
  const { status, headers, data } = response;
  // The status has decided the outcome, so a body that cannot be read only costs the detail.
  const body = await readText(data).catch(() => '');
  const detail =
    status >= 300 && status < 400
      ? 'redirects are not followed'
      : truncate(oneLine(hideLookalikes(withoutRequest(body, request))), ERROR_BODY_CHARS);
  return new CallError(detail ? `${summary}: ${detail}` : summary, {
    isRetryable: status >= 500 || status === 408 || status === 429,
    notSent: status >= 400 && status < 500 && status !== 408,
    retryAfterMs: retryAfterMs(headers['retry-after'], Date.now()),
  });
}

function bodyOf(text: string, { headers }: HttpResponse): unknown {
  const type = headers['content-type'];
  // A plain "1.10" is a version, not a number.
  if (!/^\s*[[{]/.test(text) && !(typeof type === 'string' && /\bjson\b/i.test(type))) return text;
  const parsed = tryParseJson(withExactIds(text));
  return parsed === undefined ? text : parsed;
}
