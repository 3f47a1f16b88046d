import type { Message } from '../../../store/tables.js';
import { isChannelWide, markup, MENTION, mentionOf } from './mrkdwn.js';

/** Whom a message has yet to notify, as markup: those of `mention`, and those that a template's author wrote. */
export function mentionsOf({ content, announced }: Message): string[] {
  if (content.shadow) return [];
  const authored = content.lines.flat().filter((span) => typeof span !== 'string' && 'template' in span);
  const all = [...(content.mention ?? []).map(mentionOf), ...(markup(authored).match(MENTION) ?? [])];
  return announced ? all.filter((mention) => !isChannelWide(mention)) : all;
}
