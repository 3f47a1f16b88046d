import { Agent, EnvHttpProxyAgent, fetch as undiciFetch, type RequestInit as UndiciInit } from 'undici';
import { LIMITS } from '../../base/limits.js';
import { messageOf } from '../../base/text.js';

// Node's own fetch gives up after 300 s of silence. A slow model may take longer, and the step has its own timeout.
const OPTIONS = { headersTimeout: 0, bodyTimeout: 0, maxResponseSize: LIMITS.agentMessageBytes };
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

const direct = new Agent(OPTIONS);
const proxied = new EnvHttpProxyAgent(OPTIONS);

/** For providers and MCP servers. It follows no redirect, which would take the API key along to another host. */
export async function fetchWithoutTimeout(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  const target = new URL(url instanceof Request ? url.url : url);
  const dispatcher = LOOPBACK.test(target.hostname) ? direct : proxied;
  const { body, status, statusText, headers } = await undiciFetch(target, {
    ...(init as UndiciInit),
    dispatcher,
    redirect: 'manual',
  });
  return new Response(body, { status, statusText, headers: [...headers] });
}

/** What lies under "fetch failed". */
export function rootCauseOf(error: unknown): { message: string; code: unknown } {
  const { cause, code } = Object(error) as { cause?: unknown; code?: unknown };
  return cause && typeof code !== 'string' ? rootCauseOf(cause) : { message: messageOf(error), code };
}
