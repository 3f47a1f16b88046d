// Every outgoing HTTP request and WebSocket is made here or in network/fetch-pool.ts, so all follow the same proxy rules and trust the same CAs.
// ESLint holds the rest of src/ to that. Each library loads on first use, and gets its sockets from `connect`.
import http, { type ClientRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import { createRequire } from 'node:module';
import { isIPv6, type Socket } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import type { AxiosRequestConfig, AxiosResponse } from 'axios';
import type * as Ws from 'ws';
import { dial } from './network/dial.js';
import { isSecure, portOf, proxyFor, proxyVariable } from './network/proxies.js';
import { secureContextOf, type TlsFiles, Trust } from './network/trust.js';
import type { Env } from './variables.js';

const require = createRequire(import.meta.url);

export const preloadHttp = (): Promise<unknown> => import('axios');

/** How a server's certificate is checked. A proxy's is always checked in full. */
type Checks = Pick<ConnectionOptions, 'servername' | 'rejectUnauthorized' | 'secureContext'>;
export type Connected = (error: Error | null, socket: Socket) => void;

/** As Node's global agents have it. */
const POOLED = { keepAlive: true, timeout: 5000 };

export class Network {
  private readonly pooled = new Map<string, http.Agent>();

  /** `env` names the proxies. */
  constructor(
    private readonly env: Env,
    readonly trust: Trust = new Trust(undefined),
    private readonly checks: Checks = {},
  ) {}

  /** For a server with TLS settings of its own. Keep the result: it holds the connections. */
  withTls({ ca, cert, key, ...checks }: TlsFiles & Checks): Network {
    return new Network(this.env, this.trust.with({ ca, cert, key }), checks);
  }

  /** Like `withTls`, but a `ca` is the only one that may vouch for the server. A proxy is checked as usual. */
  withOnlyCa({ ca, cert, key, ...checks }: TlsFiles & Checks): Network {
    if (!ca) return this.withTls({ cert, key, ...checks });
    const secureContext = secureContextOf({ ca, cert, key });
    return new Network(this.env, this.trust, { ...checks, secureContext });
  }

  isProxied(url: URL): boolean {
    return proxyVariable(url, this.env) !== undefined;
  }

  /** A socket that is ready for a request. Plain HTTP is not tunnelled, since most proxies allow that only to port 443. */
  async connect(url: URL): Promise<Socket> {
    const tls = (peer: URL): ConnectionOptions => ({
      secureContext: this.trust.context(),
      ALPNProtocols: ['http/1.1'],
      ...(peer === url && this.checks),
    });
    return dial(url, { proxy: proxyFor(url, this.env), tunnel: url.protocol !== 'http:', tls });
  }

  /** For a library that takes a Node agent, and its requests with this protocol, as in `https:`. */
  agent(protocol: string, options: http.AgentOptions = POOLED): http.Agent {
    const urlOf = ({ host, port }: RequestOptions): URL =>
      new URL(`${protocol}//${host && isIPv6(host) ? `[${host}]` : (host ?? '')}:${port ?? ''}`);
    const agent = new http.Agent(options) as http.Agent & {
      addRequest(request: ClientRequest, options: RequestOptions): void;
    };
    const addRequest = agent.addRequest.bind(agent);
    return Object.assign(agent, {
      protocol,
      defaultPort: portOf(new URL(`${protocol}//host`)),
      createConnection: (to: RequestOptions, done: Connected) => this.handOver(urlOf(to), done),
      addRequest: (request: ClientRequest, to: RequestOptions) => {
        const { path, headers } = this.addressed(urlOf(to), request.path);
        request.path = path;
        for (const [name, value] of Object.entries(headers)) request.setHeader(name, value);
        addRequest(request, to);
      },
    });
  }

  /** One request. Unless `pooled`, it has a socket of its own. */
  async request<Body>(
    config: AxiosRequestConfig,
    pooled: boolean,
    onRequest: (request: ClientRequest) => void,
  ): Promise<AxiosResponse<Body>> {
    const { default: axios } = await import('axios');
    const request = (options: RequestOptions, respond: (response: IncomingMessage) => void): ClientRequest => {
      const protocol = options.protocol ?? 'http:';
      const agent = pooled ? (this.pooled.get(protocol) ?? this.agent(protocol)) : this.agent(protocol, {});
      if (pooled) this.pooled.set(protocol, agent);
      const outgoing = http.request({ ...options, agent }, respond);
      onRequest(outgoing);
      return outgoing;
    };
    return axios.request<Body>({ ...config, proxy: false, transport: { request } });
  }

  webSocket(url: string, options: Ws.ClientOptions): Ws.WebSocket {
    // Node takes a socket from the callback too, though the types of ws want it returned.
    const createConnection: unknown = (_: unknown, done: Connected) => this.handOver(new URL(url), done);
    return new (require('ws') as typeof Ws).WebSocket(url, { ...options, createConnection } as Ws.ClientOptions);
  }

  handOver(url: URL, done: Connected): void {
    this.connect(url).then((socket) => done(null, socket), done as (error: unknown) => void);
  }

  /** A plain request names its whole URL to a proxy. */
  addressed(origin: URL, path: string): { path: string; headers: Record<string, string> } {
    const proxy = isSecure(origin) ? null : proxyFor(origin, this.env);
    return proxy ? { path: origin.origin + path, headers: proxy.headers } : { path, headers: {} };
  }
}
