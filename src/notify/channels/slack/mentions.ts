import type { Message } from '../../../store/tables.js';
import { authoredMentions } from '../../text/authored-mentions.js';
import { isChannelWide, mentionOf } from './mrkdwn.js';

/** Whom a message has yet to notify, as markup: those of `mention`, and those that a template's author wrote. */
export function mentionsOf({ content, announced }: Message): string[] {
  if (content.shadow) return [];
  const all = [...(content.mention ?? []), ...authoredMentions(content.lines)].map(mentionOf);
  return announced ? all.filter((mention) => !isChannelWide(mention)) : all;
}
