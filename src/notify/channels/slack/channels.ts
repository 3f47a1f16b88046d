// What has been learned about channels: their ids, their pace, and which of them reject our posts.
import type { Clock } from '../../../base/clock.js';
import type { SlackApi } from './api.js';
import { Pacer } from './pacer.js';

export const POST_INTERVAL_MS = 1000;
/** Then the channel is tried again, since someone may have invited the bot. */
const REJECTION_KEPT_MS = 60_000;
/** Slack wants it under 1,000. */
const PAGE_SIZE = 999;
/** The channel's messages wait for a look-up, and a duplicate is better than a late page. */
const LOOK_UP_MS = 60_000;

export interface Listing {
  id: string;
  name: string;
  is_member?: boolean;
  is_private?: boolean;
  is_archived?: boolean;
}

export function isChannelId(channel: string): boolean {
  return /^[CGD][A-Z0-9]+$/.test(channel);
}

export function channelName(channel: string): string {
  return channel.replace(/^#/, '').toLowerCase();
}

/** Page by page. Slack filters a page after it has cut it, so even an empty one need not be the last. */
export async function* listChannels(
  api: SlackApi,
  which: { types: string; exclude_archived: boolean },
  signal: AbortSignal | null,
): AsyncGenerator<Listing[]> {
  const args = { ...which, limit: PAGE_SIZE };
  for await (const page of api.pages<{ channels?: Listing[] }>('conversations.list', args, Infinity, signal)) {
    yield page.channels ?? [];
  }
}

export class KnownChannels {
  private readonly ids = new Map<string, string>();
  private readonly pacers = new Map<string, Pacer>();
  private readonly rejections = new Map<string, { code: string; until: number }>();

  constructor(private readonly clock: Clock) {}

  /** The same for each spelling of a channel, as far as is known. */
  keyOf(channel: string): string {
    return isChannelId(channel) ? channel : (this.ids.get(channelName(channel)) ?? channelName(channel));
  }

  learn(channel: string, id: string): void {
    if (!isChannelId(channel)) this.ids.set(channelName(channel), id);
    this.rejections.delete(id);
  }

  /** Reading a channel takes its id. Gives the name back if Slack does not list it in time. */
  async idOf(api: SlackApi, channel: string, signal: AbortSignal): Promise<string> {
    if (isChannelId(this.keyOf(channel))) return this.keyOf(channel);
    const deadline = this.clock.monotonic() + LOOK_UP_MS;
    for await (const page of listChannels(api, { types: 'public_channel', exclude_archived: true }, signal)) {
      const id = page.find(({ name }) => name === channelName(channel))?.id;
      if (id) this.learn(channel, id);
      if (id || this.clock.monotonic() >= deadline) return id ?? channel;
    }
    return channel;
  }

  pacer(channel: string): Pacer {
    const pacer = this.pacers.get(this.keyOf(channel)) ?? new Pacer(this.clock, POST_INTERVAL_MS);
    this.pacers.set(this.keyOf(channel), pacer);
    return pacer;
  }

  rejected(channel: string, code: string): void {
    this.rejections.set(this.keyOf(channel), { code, until: this.clock.monotonic() + REJECTION_KEPT_MS });
  }

  rejectionOf(channel: string): string | null {
    const rejection = this.rejections.get(this.keyOf(channel));
    return rejection && rejection.until > this.clock.monotonic() ? rejection.code : null;
  }
}
