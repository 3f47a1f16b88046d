// Receives clicks and mentions through Bolt, over a socket or by signed HTTP.
import { App, ExpressReceiver, type Receiver, type ReceiverEvent, SocketModeReceiver } from '@slack/bolt';
import type { RequestHandler } from 'express';
import { backOff, sleep } from '../../../base/clock.js';
import { webSocketAgent } from '../../../base/network/fetch-pool.js';
import { messageOf } from '../../../base/text.js';
import type { ChatHealth } from '../../channel.js';
import type { SlackDeps } from './deps.js';
import { faultOf } from './errors.js';
import { LONGEST_BACK_OFF_MS } from './retries.js';

const BODY_BYTES = 1024 * 1024;
/** A socket that lasted this long was a good one, so the next is opened at once. */
const STEADY_MS = 10_000;

export interface Listener {
  /** Resolves once it may be acknowledged. */
  onClick(payload: unknown): Promise<void>;
  /** Resolves once it is stored. */
  onMention(payload: unknown): Promise<void>;
  onSocket(state: ChatHealth['socket']): void;
}

function attach({ service, api }: SlackDeps, receiver: Receiver, listener: Listener): void {
  const app = new App({
    receiver,
    // Given a token, Bolt would call auth.test where nothing can catch its failure.
    authorize: () => Promise.resolve({}),
    ignoreSelf: false,
    convoStore: false,
    logger: api.options.logger,
    clientOptions: { ...api.options },
  });
  app.error((error) => {
    service.log.warn('a Slack event could not be handled', { error: messageOf(error) });
    return Promise.resolve();
  });
  app.action(/./, async ({ ack, body }) => {
    await listener.onClick(body);
    await ack();
  });
  app.view(/./, async ({ ack, body }) => {
    await listener.onClick(body);
    await ack();
  });
  // Bolt acknowledges an event before any listener sees it, and Slack would not repeat one that a crash then lost.
  const processEvent = app.processEvent.bind(app);
  app.processEvent = async (event: ReceiverEvent) => {
    if ((event.body.event as { type?: unknown } | undefined)?.type !== 'app_mention') return processEvent(event);
    await listener.onMention(event.body);
    await event.ack();
  };
}

export function signedEndpoint(deps: SlackDeps, signingSecret: string, listener: Listener): RequestHandler {
  const { logger } = deps.api.options;
  // The caller has routed the request, under whatever path it is mounted.
  const receiver = new ExpressReceiver({ signingSecret, logger, endpoints: '/{*path}', bodyLimit: BODY_BYTES });
  attach(deps, receiver, listener);
  return (request, response, next) => {
    // Bolt refuses a form whose type names a charset, as a proxy may make it.
    request.headers['content-type'] &&= request.headers['content-type'].replace(/\s*;.*/, '');
    void receiver.router(request, response, next);
  };
}

/** Keeps a socket open until the signal aborts. The library's own reconnecting can end the process, so it is off. */
export async function keepSocket(
  deps: SlackDeps,
  appToken: string,
  listener: Listener,
  signal: AbortSignal,
): Promise<void> {
  const { clock, log } = deps.service;
  let failures = 0;
  let reported = '';
  while (!signal.aborted) {
    let connectedAt = Infinity;
    const connected = (): void => {
      connectedAt = clock.monotonic();
      if (reported) log.info('the Slack socket is connected');
      reported = '';
      listener.onSocket('connected');
    };
    const fault = await holdSocket(deps, appToken, listener, connected, signal).then(() => null, faultOf);
    listener.onSocket('disconnected');
    if (fault && fault.message !== reported && !isAborted(signal)) {
      const cure =
        fault.kind === 'credentials' ? 'slack.app_token must be an xapp- token with connections:write' : undefined;
      log.warn('the Slack socket cannot connect, so buttons do not work', { error: (reported = fault.message), cure });
    }
    if (clock.monotonic() - connectedAt >= STEADY_MS) failures = 0;
    if (failures++ > 0 || fault)
      await sleep(clock, fault?.retryAfterMs ?? backOff(failures, LONGEST_BACK_OFF_MS), signal);
  }
}

function isAborted(signal: AbortSignal): boolean {
  return signal.aborted;
}

/** Resolves when a socket that was connected has closed, and rejects if it never connects. */
async function holdSocket(
  deps: SlackDeps,
  appToken: string,
  listener: Listener,
  connected: () => void,
  signal: AbortSignal,
): Promise<void> {
  const { service, api } = deps;
  let failure = new Error('the socket closed before its hello');
  const { dispatcher, dropSocket } = webSocketAgent(service.config.network, (error) => (failure = error));
  const receiver = new SocketModeReceiver({
    appToken,
    dispatcher,
    autoReconnectEnabled: false,
    logger: api.options.logger,
    installerOptions: { clientOptions: { ...api.options } },
    processEventErrorHandler: () => Promise.resolve(false),
  });
  attach(deps, receiver, listener);
  const { client } = receiver;
  client.on('close', dropSocket);
  // The library leaves this listener's promise alone, and a frame such as `null` rejects it.
  for (const read of client.listeners('ws_message') as ((...frame: unknown[]) => Promise<void>)[]) {
    client.off('ws_message', read as () => void).on('ws_message', (...frame: unknown[]) => {
      read(...frame).catch((error: unknown) =>
        service.log.debug('a Slack frame was ignored', { error: messageOf(error) }),
      );
    });
  }
  let finish = (): void => undefined;
  const ended = new Promise<void>((resolve) => (finish = resolve));
  client.once('disconnected', finish);
  signal.addEventListener('abort', finish);
  // Nothing else bounds the wait for Slack's hello.
  const deadline = setTimeout(finish, 2 * (api.options.timeout ?? 0));
  try {
    const greeted = await Promise.race([
      client.start().catch((error: unknown) => error && Promise.reject(faultOf(error))),
      ended,
    ]);
    clearTimeout(deadline);
    if (!greeted) throw failure;
    connected();
    await ended;
  } finally {
    clearTimeout(deadline);
    signal.removeEventListener('abort', finish);
    void client.disconnect();
  }
}
