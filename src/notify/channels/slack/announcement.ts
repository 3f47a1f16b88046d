// Slack notifies `@here` and `@channel` only from a top-level post, so a reply that names them has one go before it.
import type { Line } from '../../../base/lines.js';
import { publicUrl } from '../../text/links.js';
import type { Service } from '../../../incidents/service.js';
import { dueMessages } from '../../../store/queries/deliveries.js';
import type { Message } from '../../../store/tables.js';
import { mentionsOf } from './mentions.js';
import { cut, muteMentions, isChannelWide, markup, withoutChannelWide } from './mrkdwn.js';
import type { Messages, Summary } from './next-post.js';

const MOST_READ = 50;
/** This many lines of `LINE_CHARS` fit one post. */
const MOST_ANNOUNCED = 12;
const LINE_CHARS = 300;

/** Null unless one of `replies` needs it. Others that wait in the lane share it, so a storm costs few more posts. */
export async function planAnnouncement(
  { store, config }: Service,
  lane: string,
  replies: Message[],
): Promise<Summary | null> {
  const first = replies.find(needsAnnouncing);
  if (!first) return null;
  const waiting = await dueMessages(store, { lane, by: Number.MAX_SAFE_INTEGER, limit: MOST_READ });
  const others = waiting
    .filter((other) => needsAnnouncing(other) && (other.incident_id !== first.incident_id || other.seq !== first.seq))
    .slice(0, MOST_ANNOUNCED - 1);
  const messages: Messages = [first, ...others];
  const lines = messages.map((message): Line => {
    const link = publicUrl(config, 'incidents', message.incident_id);
    return [...firstLines(message), ...(link ? [' · ', { link, label: 'Open in tocsin' }] : [])];
  });
  const mentions = [...new Set(messages.flatMap(mentionsOf).filter(isChannelWide))];
  const footer = [[`The rest is in ${others.length > 0 ? 'each' : 'the'} incident's thread.`]];
  const view = { mentions, lines, footer, fullUrl: config.server.public_url ?? null };
  return { kind: 'announcement', messages, view };
}

function needsAnnouncing(message: Message): boolean {
  return message.kind !== 'card' && mentionsOf(message).some(isChannelWide);
}

/** Its first two lines, with mentions muted: the reply in the thread notifies those people. */
function firstLines({ content }: Message): Line {
  const start = content.lines.slice(0, 2).map(markup).join(' · ').replaceAll('\n', ' ');
  return [{ template: [{ text: cut(muteMentions(withoutChannelWide(start)).trim(), LINE_CHARS), isData: false }] }];
}
