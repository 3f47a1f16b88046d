// Chooses what a channel is sent next, and where it goes.
import type { Service } from '../../../incidents/service.js';
import { waitingInThread } from '../../../store/queries/deliveries.js';
import { findCard } from '../../../store/queries/outbox.js';
import type { Message } from '../../../store/tables.js';
import type { KnownChannels } from './channels.js';
import { type SlackMessage, sizeOf } from './layout.js';
import { placeOf, POST_LANE } from './stored.js';
import { findMember } from '../../../store/queries/outages.js';
import { mentionsOf } from './mentions.js';

const MOST_MERGED = 30;
const MERGED_CHARS = 3000;

export type Messages = [Message, ...Message[]];

/** One top-level post that sums up several messages. */
export interface Summary {
  kind: 'digest' | 'announcement';
  messages: Messages;
  view: SlackMessage;
}

export interface Post {
  messages: Messages;
  channel: string;
  thread_ts: string | null;
  /** Why it is not going to its own channel. */
  note: string | null;
  /** Shown in place of the messages. Without one they are rendered when they are sent. */
  summary?: Summary;
}

/** The lane's own channel, or the default one while that refuses us. */
export function destinationOf(
  { config }: Service,
  channels: KnownChannels,
  lane: string,
): Pick<Post, 'channel' | 'note'> {
  const own = lane.slice(POST_LANE.length);
  const rejection = channels.rejectionOf(own);
  if (!rejection || channels.keyOf(own) === channels.keyOf(config.slack.channel)) return { channel: own, note: null };
  return { channel: config.slack.channel, note: `This was meant for ${own}, but Slack answered ${rejection}.` };
}

/** A thread is posted in order, so what waits ahead of the urgent message in its thread, such as the card, goes first. */
export async function postFor(service: Service, channels: KnownChannels, urgent: Message): Promise<Post> {
  const { incident_id: incident, lane } = urgent;
  const destination = destinationOf(service, channels, lane);
  const card = await cardOf(service, incident);
  const place = card?.status === 'delivered' ? placeOf(card) : null;
  const isUnreachable =
    place && channels.rejectionOf(place.channel) && place.channel !== channels.keyOf(destination.channel);
  if (card && (isUnreachable || card.status === 'pending' || card.status === 'digested')) {
    return { messages: [card], ...destination, thread_ts: null };
  }
  const [first = urgent, ...later] = await waitingInThread(service.store, { incident, lane, limit: MOST_MERGED });
  const messages: Messages = [first, ...(isPlainReply(first) ? mergeable(first, later) : [])];
  return place
    ? { messages, channel: place.channel, thread_ts: place.ts, note: null }
    : { messages, ...destination, thread_ts: null };
}

/** Its own, or else the one that it shares with its outage. */
async function cardOf({ store }: Service, incident: string): Promise<Message | undefined> {
  const own = await findCard(store, incident);
  const holder = own ? null : (await findMember(store, { incident }))?.card;
  return holder ? findCard(store, holder) : own;
}

/** The thread for a digest that is all about one outage, and calls nobody. */
export async function threadOfDigest(
  service: Service,
  channels: KnownChannels,
  messages: Message[],
): Promise<Pick<Post, 'channel' | 'thread_ts' | 'note'> | null> {
  if (
    !service.config.correlate ||
    messages.some((each) => each.kind === 'card' || each.content.broadcast || mentionsOf(each).length > 0)
  )
    return null;
  const cards: (Message | undefined)[] = [];
  for (const incident of new Set(messages.map(({ incident_id }) => incident_id)))
    cards.push(await cardOf(service, incident));
  const [card] = cards;
  const place =
    card?.status === 'delivered' && cards.every((each) => each?.incident_id === card.incident_id) && placeOf(card);
  return place && !channels.rejectionOf(place.channel)
    ? { channel: place.channel, thread_ts: place.ts, note: null }
    : null;
}

function isPlainReply({ kind, content }: Message): boolean {
  return kind !== 'card' && kind !== 'approval' && !content.broadcast && content.run_id === undefined;
}

function mergeable(first: Message, later: Message[]): Message[] {
  let size = sizeOf(first.content);
  const end = later.findIndex((message) => !isPlainReply(message) || (size += sizeOf(message.content)) > MERGED_CHARS);
  return end === -1 ? later : later.slice(0, end);
}
