// What the outbox asks of a channel. Each folder in channels/ implements it, and app.ts chooses among them.
import type { RequestHandler } from 'express';
import type { Groups } from '../incidents/people.js';
import type { Service } from '../incidents/service.js';
import type { Content } from '../store/message.js';
import type { Incident, Message } from '../store/tables.js';
import type { OutboxNotifier } from './notifier.js';

/** For one request to a channel. It is real time, as the network's is. */
export const TIMEOUT_MS = 10_000;

/** Sends one thing. It resolves to how long to wait before the next, or to null when nothing is due. */
export type LaneSender = (signal: AbortSignal) => Promise<number | null>;

export interface DeliveryDeps {
  service: Service;
  notifier: OutboxNotifier;
  /** Shown in health, which anyone may read, so it must hold no host and no reply. */
  onFailure: (error: string) => void;
}

export interface Channel {
  readonly name: Content['channel'];
  /** Where a new message goes, and the lane that it waits in. Only the channel reads its lanes' names. */
  addressOf(content: Content, audience: Incident['audience']): Pick<Message, 'destination' | 'lane'>;
  /** Null if this channel does not serve the lane. */
  senderFor(lane: string, deps: DeliveryDeps): LaneSender | null;
}

export interface ChatHealth {
  /** `starting` until the chat service has answered or failed once. */
  api: { status: 'off' | 'starting' | 'ok' | 'unreachable' | 'unauthorized' | 'refusing'; error: string | null };
  socket: 'off' | 'connecting' | 'connected' | 'disconnected';
}

/** The channel that shows each incident's card and thread, and takes people's clicks. */
export interface ChatChannel extends Channel, Groups {
  /** Its name in a sentence. */
  readonly title: string;
  /** If not, its messages go to the log. */
  readonly isConfigured: boolean;
  /** To be mounted ahead of any body parser. Null unless clicks come by HTTP. */
  readonly clickEndpoint: { path: string; handler: RequestHandler } | null;
  /** Never rejects, and never waits for the network. */
  start(deps: DeliveryDeps): Promise<void>;
  health(): ChatHealth;
  /** Resolves once the clicks already received have been answered. */
  finishClicks(): Promise<void>;
  close(): Promise<void>;
}

export interface Channels {
  chat: ChatChannel;
  webhook: Channel;
}
