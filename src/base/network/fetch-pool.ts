// undici on a `Network`'s sockets. It is a large library, so only code that loads on first use may import this file.
// The command's bundle gives it only `Agent` and `fetch` (scripts/bundle.mjs).
import type { Socket } from 'node:net';
import { Agent, type buildConnector, fetch, Response } from 'undici';
import type { Connected, Network } from '../connections.js';
import { replyLimits } from './reply-limits.js';

export interface FetchPool {
  fetch: (url: string | URL, init?: object) => Promise<Response>;
  /** Ends every request in flight. */
  close(): Promise<unknown>;
}

/** With `maxResponseSize`, `fetch` holds each reply to `replyLimits`. */
export function fetchPool(network: Network, { maxResponseSize, ...options }: Agent.Options = {}): FetchPool {
  const agent = new Agent({ ...options, connect: (to, done) => network.handOver(originOf(to), done as Connected) });
  const dispatcher = agent.compose((dispatch) => (request, handler) => {
    const { path, headers } = network.addressed(new URL(request.origin ?? ''), request.path);
    if (path === request.path) return dispatch(request, handler);
    return dispatch({ ...request, path, headers: { ...(request.headers as object), ...headers } }, handler);
  });
  return {
    async fetch(url, init) {
      const response = await fetch(url, { ...init, dispatcher });
      if (!maxResponseSize || !response.body) return response;
      const { status, statusText, headers } = response;
      return new Response(response.body.pipeThrough(replyLimits(maxResponseSize)), { status, statusText, headers });
    },
    close: () => agent.destroy(),
  };
}

/** For a library that opens one WebSocket with undici, which has no way to drop the socket of a stalled peer. */
export function webSocketAgent(
  network: Network,
  onError: (error: Error) => void,
): { dispatcher: Agent; dropSocket: () => void } {
  let opened: Socket | undefined;
  const dispatcher = new Agent({
    connect: (to, done) =>
      network.handOver(originOf({ ...to, protocol: to.protocol.replace('http', 'ws') }), (error, socket) => {
        // A WebSocket's error event says nothing of the cause.
        if (error) onError(error);
        (done as Connected)(error, (opened = socket));
      }),
  });
  return { dispatcher, dropSocket: () => opened?.destroy() };
}

function originOf({ protocol, host, hostname }: buildConnector.Options): URL {
  return new URL(`${protocol}//${host ?? hostname}`);
}
