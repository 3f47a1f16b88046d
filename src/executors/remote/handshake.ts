import type { Clock } from '../../base/clock.js';
import type { Network } from '../../base/connections.js';
import { LIMITS } from '../../base/limits.js';
import { type ConnectError, connectErrorIn } from '../../base/network/connect-error.js';
import { messageOf } from '../../base/text.js';
import { outage, notSentError } from '../errors.js';
import { fieldsOf, type Frame } from './frame.js';
import { FrameSocket } from './frame-socket.js';
import type { RemoteConfig, RemoteDeps } from './health.js';
import { isPrivateAddress, isPrivateHost } from './private-address.js';

export interface Endpoint {
  /** Its key under `executors` in the config. */
  name: 'gateway' | 'openclaw';
  url: string;
  allowsPlaintext: boolean;
  clock: Clock;
  network: Network;
}

interface HandshakeResult {
  socket: FrameSocket;
  /** The answer to `connect`, good or bad. */
  reply: Frame;
}

const HANDSHAKE_MS = 10_000;
const SOCKET_OPTIONS = { perMessageDeflate: false, maxPayload: LIMITS.gatewayFrameBytes, closeTimeout: 1000 };

export function endpointOf(name: Endpoint['name'], config: RemoteConfig, { clock, network }: RemoteDeps): Endpoint {
  return { name, url: config.url, allowsPlaintext: config.allow_plaintext === true, clock, network };
}

/** How messages name a gateway. The URL's credentials, path and query stay out. */
export function labelOf({ name, url }: Endpoint): string {
  return `${name === 'openclaw' ? 'OpenClaw' : 'the gateway'} at ${new URL(url).host}`;
}

/** Dials, waits for the challenge that both kinds of gateway open with, and answers it with `connect`. */
export async function handshake(
  endpoint: Endpoint,
  answer: (challenge: Frame) => Frame,
  signal: AbortSignal,
): Promise<HandshakeResult> {
  const { name, url, clock, network } = endpoint;
  const failure = (reason: string, kind = outage): Error => kind(`cannot connect to ${labelOf(endpoint)}: ${reason}`);
  const inTheClear = (to: string): string =>
    `ws:// would send the token and prompts in the clear to ${to}. Use wss://, or set executors.${name}.allow_plaintext: true`;
  const mustBePrivate = !/^wss:/i.test(url) && !endpoint.allowsPlaintext;
  // Behind a proxy, the socket's address is the proxy's.
  const isProxied = mustBePrivate && network.isProxied(new URL(url));
  if (isProxied && !(await isPrivateHost(new URL(url)))) {
    throw failure(inTheClear('a host behind the proxy that is not known to be private'), notSentError);
  }
  if (signal.aborted) throw failure(messageOf(signal.reason));
  const cure = `Check that it is running and that executors.${name}.url is its WebSocket address`;
  const ws = network.webSocket(url.replace(/#.*/, ''), SOCKET_OPTIONS);

  let refused: ConnectError | undefined;
  ws.once('error', (error) => (refused = connectErrorIn(error)));
  const socket = new FrameSocket(ws, clock);

  return new Promise((resolve, reject) => {
    const finish = (): void => {
      stopTimer();
      signal.removeEventListener('abort', abort);
      socket.listener = null;
    };
    const fail = (reason: string, kind = outage): void => {
      finish();
      socket.close();
      reject(failure(reason, kind));
    };
    const abort = (): void => fail(messageOf(signal.reason));
    const stopTimer = clock.after(HANDSHAKE_MS, () => fail(`no handshake within ${HANDSHAKE_MS / 1000} s. ${cure}`));
    signal.addEventListener('abort', abort);
    // The address that the host name resolved to is known only once the socket has connected.
    ws.once('upgrade', ({ socket: { remoteAddress } }) => {
      if (!mustBePrivate || isProxied || !remoteAddress || isPrivateAddress(remoteAddress)) return;
      fail(inTheClear(`the public address ${remoteAddress}`), notSentError);
    });
    socket.listener = {
      lost: ({ reason }) => fail(refused?.cure ? reason : `${reason}. ${cure}`),
      frame(frame) {
        if (frame.event === 'challenge' || frame.event === 'connect.challenge') {
          socket.send({ type: 'req', id: 'connect', method: 'connect', params: answer(fieldsOf(frame.payload)) });
        } else if (frame.type === 'res' && frame.id === 'connect') {
          finish();
          resolve({ socket, reply: frame });
        }
      },
    };
  });
}
