// Opens a socket to a server: directly or through a proxy's tunnel, and then with TLS if the URL asks for it.
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { connect as connectTcp, isIP, type Socket } from 'node:net';
import { connect as connectTls, type ConnectionOptions } from 'node:tls';
import { messageOf } from '../text.js';
import { ConnectError } from './connect-error.js';
import { hostOf, isSecure, portOf, type Proxy } from './proxies.js';
import { certificateCure } from './trust.js';

export interface Route {
  proxy: Proxy | null;
  /** Without a tunnel, the socket ends at the proxy, which is then asked for the whole URL. */
  tunnel: boolean;
  tls: (url: URL) => ConnectionOptions;
}

const CONNECT_MS = 10_000;
/** For each of a host's addresses but the last. Node's own 250 ms gives up on a distant server, or on one lost packet. */
const ADDRESS_MS = 2000;
const KEEP_ALIVE_MS = 60_000;

/** Rejects with a `ConnectError`. */
export async function dial(target: URL, { proxy, tunnel, tls }: Route): Promise<Socket> {
  const first = proxy?.url ?? target;
  let socket = connectTcp({
    host: hostOf(first),
    port: portOf(first),
    noDelay: true,
    autoSelectFamilyAttemptTimeout: ADDRESS_MS,
  });
  socket.setKeepAlive(true, KEEP_ALIVE_MS);
  const late = (): Error => Object.assign(new Error(`no connection in ${CONNECT_MS / 1000} s`), { code: 'ETIMEDOUT' });
  const timer = setTimeout(() => socket.destroy(late()), CONNECT_MS);
  const secure = async (url: URL): Promise<void> => {
    if (!isSecure(url)) return;
    const host = hostOf(url);
    socket = connectTls({ socket, host, servername: isIP(host) ? undefined : host, ...tls(url) });
    await once(socket, 'secureConnect');
  };

  let atProxy = proxy;
  try {
    await once(socket, 'connect');
    await secure(first);
    if (proxy && tunnel) {
      await openTunnel(socket, proxy, target);
      atProxy = null;
      await secure(target);
    }
    // The caller adds its own listener a moment later, and an error without one would end the process.
    return socket.on('error', () => undefined);
  } catch (error) {
    socket.destroy();
    throw explained(error, atProxy);
  } finally {
    clearTimeout(timer);
  }
}

async function openTunnel(socket: Socket, proxy: Proxy, target: URL): Promise<void> {
  const path = `${target.hostname}:${portOf(target)}`;
  const headers = { host: path, connection: 'keep-alive', ...proxy.headers };
  const asking = request({ method: 'CONNECT', path, headers, createConnection: () => socket }).end();
  const [{ statusCode = 0 }] = (await once(asking, 'connect')) as [IncomingMessage];
  if (statusCode >= 200 && statusCode < 300) return;
  const cure =
    statusCode === 407
      ? "give the user and password in the proxy variable's URL, percent-encoded"
      : `${statusCode < 500 ? 'have it allow' : 'see that it can reach'} that host, or list the host in NO_PROXY`;
  throw new ConnectError(`it answered HTTP ${statusCode} for ${path}`, `HTTP ${statusCode}`, cure);
}

function explained(error: unknown, proxy: Proxy | null): ConnectError {
  const { code = 'ECONNRESET' } = error as { code?: string };
  const { reason, cure } =
    error instanceof ConnectError ? error : { reason: messageOf(error).trim(), cure: certificateCure(code) };
  if (!proxy) return new ConnectError(reason, code, cure);
  const usual = 'check HTTPS_PROXY and HTTP_PROXY, or list the host in NO_PROXY';
  return new ConnectError(`the proxy ${proxy.url.host} failed: ${reason}`, code, cure ?? usual);
}
