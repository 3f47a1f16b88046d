// Slack has no idempotency key, so after a lost reply the channel is read to see whether the post arrived.
import type { SlackApi } from './api.js';
import type { KnownChannels } from './channels.js';
import { faultOf } from './errors.js';
import type { Place, Sending } from './stored.js';

const EVENT_TYPE = 'tocsin_message';
/** Slack's clock and ours may disagree. */
const SKEW_MS = 120_000;
const MOST_PAGES = 5;

interface ListedMessage {
  ts: string;
  metadata?: { event_type?: string; event_payload?: { id?: unknown } };
}

export function metadataOf({ id }: Sending): object {
  return { event_type: EVENT_TYPE, event_payload: { id } };
}

/** Where the post is, or null if it is not there. Rejects when Slack cannot say. */
export async function findPost(
  api: SlackApi,
  channels: KnownChannels,
  sending: Sending,
  signal: AbortSignal,
): Promise<Place | null> {
  const channel = await channels.idOf(api, sending.channel, signal).catch((error: unknown) => {
    if (faultOf(error).isTransient) throw error;
    return sending.channel;
  });
  const args = {
    channel,
    ts: sending.thread_ts,
    oldest: ((sending.at - SKEW_MS) / 1000).toFixed(6),
    include_all_metadata: true,
    limit: 200,
  };
  const method = sending.thread_ts ? 'conversations.replies' : 'conversations.history';
  for await (const { messages } of api.pages<{ messages?: ListedMessage[] }>(method, args, MOST_PAGES, signal)) {
    // The id is new for each attempt, so nobody can have copied it from a post that did not arrive.
    const found = messages?.find(
      ({ metadata }) => metadata?.event_type === EVENT_TYPE && metadata.event_payload?.id === sending.id,
    );
    if (found) return { channel, ts: found.ts };
  }
  return null;
}
