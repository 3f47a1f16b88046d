import type { Network } from '../../base/connections.js';
import { type FetchPool, fetchPool } from '../../base/network/fetch-pool.js';
import { LIMITS } from '../../base/limits.js';
import { messageOf } from '../../base/text.js';

// Node's own fetch gives up after 300 s of silence. A slow model may take longer, and the step has its own timeout.
const OPTIONS = { headersTimeout: 0, bodyTimeout: 0, maxResponseSize: LIMITS.agentMessageBytes };
const pools = new WeakMap<Network, FetchPool>();

/** For providers and MCP servers. It follows no redirect, which would take the API key along to another host. */
export function agentFetch(network: Network): (url: string | URL | Request, init?: RequestInit) => Promise<Response> {
  const pool = pools.get(network) ?? fetchPool(network, OPTIONS);
  pools.set(network, pool);
  return async (url, init) => {
    const target = url instanceof Request ? url.url : url;
    const { body, status, statusText, headers } = await pool.fetch(target, { ...init, redirect: 'manual' });
    return new Response(body, { status, statusText, headers: [...headers] });
  };
}

/** What lies under "fetch failed". */
export function rootCauseOf(error: unknown): { message: string; code: unknown } {
  const { cause, code } = Object(error) as { cause?: unknown; code?: unknown };
  return cause && typeof code !== 'string' ? rootCauseOf(cause) : { message: messageOf(error), code };
}
