// Spans as Slack's markup. Every `<` and `>` that comes out of here was put there by tocsin or a template's author.
import { isSlackGroup, isSlackUser } from '../../../pipeline/people.js';
import { truncate } from '../../../base/text.js';
import { type Line, personName, plainText, type Span } from '../../../base/lines.js';
import type { Part } from '../../../pipeline/template/types.js';
import { clean, escape, styled } from './escape.js';
import { markdownMarkup } from './markdown.js';

// No text holds control characters any more, so these can mark a template's data.
const DATA_START = '\x01';
const DATA_BAR = '\x02';

// What no label, URL or log line is likely to hold.
const MARKDOWN = /\*\*\S|```|\]\(http|^(?:#{1,6}|[-*]) \S/m;

const MENTION = /<(?:@[UW]|!subteam\^|!here|!channel|!everyone)[^<>]*>/g;
const CHANNEL_WIDE = /<!(?:here|channel|everyone)[^<>]*> ?/g;

/** Like `truncate`, and never inside an entity, a link or a mention. */
export function cut(markup: string, max: number): string {
  return markup.length <= max ? markup : truncate(markup, max).replace(/(?:<[^<>]*|&\w*)…$/, '…');
}

export function mentionOf(id: string): string {
  if (isSlackUser(id)) return `<@${id}>`;
  if (isSlackGroup(id)) return `<!subteam^${id}>`;
  return /^@?(?:here|channel|everyone)$/.test(id) ? `<!${id.replace('@', '')}>` : escape(personName(id));
}

/** The same words, notifying nobody. */
export function muteMentions(markup: string): string {
  return markup.replace(MENTION, (mention) => mention.slice(2, -1).replace('subteam^', ''));
}

export function isChannelWide(mention: string): boolean {
  return withoutChannelWide(mention) === '';
}

export function withoutChannelWide(markup: string): string {
  return markup.replace(CHANNEL_WIDE, '');
}

/** It ends in an open `<`, or in code. */
function isInsideMarkup(authored: string): boolean {
  return authored.lastIndexOf('<') > authored.lastIndexOf('>') || authored.split('`').length % 2 === 0;
}

/** An author's `<…>` may hold data, as in `<{{ url }}|Runbook>`, but data never chooses its kind or gives it a label. */
function templateMarkup(parts: Part[]): string {
  let authored = '';
  const marked = parts.map(({ text, isData }) => {
    if (!isData) {
      authored += text;
      return clean(text).replace(/&(?!(?:amp|lt|gt);)/g, '&amp;');
    }
    const isMarkdown = MARKDOWN.test(text) && !isInsideMarkup(authored);
    return DATA_START + (isMarkdown ? markdownMarkup(text) : escape(text)).replaceAll('|', DATA_BAR);
  });
  const bracket = (written: string): string => {
    const isMarkup = /^<(?:[@#]|!\w|mailto:|\x01*https?:\/\/)/.test(written) && written.endsWith('>');
    if (!isMarkup) return written.replace('<', '&lt;').replace('>', '&gt;');
    // Past the author's own bar it is the label, where another does no harm.
    return written.replace(/^[^|]*/, (target) => target.replaceAll(DATA_BAR, '%7C'));
  };
  return marked
    .join('')
    .replace(/<(?:[^<>\n]*>)?/g, bracket)
    .replaceAll(DATA_START, '')
    .replaceAll(DATA_BAR, '|');
}

function spanMarkup(span: Span): string {
  if (typeof span === 'string') return escape(span);
  if ('bold' in span) return styled('*', escape(span.bold));
  if ('code' in span) return styled('`', escape(span.code));
  if ('markdown' in span) return markdownMarkup(span.markdown, span.inline);
  if ('icon' in span) return `:${span.icon}: `;
  if ('person' in span) return mentionOf(span.person);
  if ('time' in span)
    return `<!date^${Math.floor(span.time / 1000)}^{date_short_pretty} {time}|${plainText([[span]])}>`;
  if ('template' in span) return templateMarkup(span.template);
  return `<${escape(span.link.replace(/[|\s<>]/g, encodeURIComponent))}|${escape(span.label)}>`;
}

export function markup(line: Line): string {
  return line.map(spanMarkup).join('');
}
