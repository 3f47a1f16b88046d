// Every outgoing HTTP request and WebSocket is made here, so that a proxy or a CA has one place to be set. ESLint holds
// the rest of src/ to that. Each library loads on first use.
import http, { type ClientRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type { AxiosRequestConfig, AxiosResponse } from 'axios';
import type * as Undici from 'undici';
import type * as Ws from 'ws';

const require = createRequire(import.meta.url);
const undici = (): typeof Undici => require('undici') as typeof Undici;

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export const preloadHttp = (): Promise<unknown> => import('axios');

/** One request, through the proxy that the environment names, if any. Unless `pooled`, it has a socket of its own. */
export async function httpRequest<Body>(
  config: AxiosRequestConfig,
  pooled: boolean,
  onRequest: (request: ClientRequest) => void,
): Promise<AxiosResponse<Body>> {
  const [{ default: axios }, https] = await Promise.all([import('axios'), import('node:https')]);
  const request = (options: RequestOptions, respond: (response: IncomingMessage) => void): ClientRequest => {
    const outgoing = (options.protocol === 'https:' ? https : http).request(options, respond);
    onRequest(outgoing);
    return outgoing;
  };
  // Node's global agents keep connections alive.
  const agents = pooled ? {} : { httpAgent: new http.Agent(), httpsAgent: new https.Agent() };
  return axios.request<Body>({ ...config, transport: { request }, ...agents });
}

export interface FetchPool {
  fetch: (url: string | URL, init?: object) => Promise<Undici.Response>;
  /** Ends every request in flight. */
  close(): Promise<unknown>;
}

/** With `useProxy`, requests to other machines go through the proxy that the environment names. */
export function createFetchPool({ useProxy, ...options }: Undici.Agent.Options & { useProxy: boolean }): FetchPool {
  const { Agent, EnvHttpProxyAgent, fetch } = undici();
  const direct = new Agent(options);
  const remote = useProxy ? new EnvHttpProxyAgent(options) : direct;
  return {
    fetch: async (url, init) =>
      fetch(url, { ...init, dispatcher: LOOPBACK.test(new URL(url).hostname) ? direct : remote }),
    close: () => Promise.all([direct.destroy(), remote.destroy()]),
  };
}

export function openWebSocket(url: string, options: Ws.ClientOptions): Ws.WebSocket {
  return new (require('ws') as typeof Ws).WebSocket(url, options);
}

/** For a library that opens one WebSocket with undici, which has no way to drop the socket of a stalled peer. */
export function createWebSocketAgent(): { dispatcher: Undici.Agent; dropSocket: () => void } {
  const { Agent, buildConnector } = undici();
  const connect = buildConnector({ allowH2: false });
  let socket: Socket | null | undefined;
  const dispatcher = new Agent({
    connect: (options, done) =>
      connect(options, (...result) => {
        socket = result[1];
        done(...result);
      }),
  });
  return { dispatcher, dropSocket: () => socket?.destroy() };
}
