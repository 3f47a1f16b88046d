import { unescape } from 'node:querystring';
import { compile, type FormatCallback } from 'html-to-text';
import { LIMITS } from '../../../base/limits.js';
import { notSentError } from '../../errors.js';

export interface Runbook {
  text: string;
  isHtml: boolean;
}

const LEVELS = [1, 2, 3, 4, 5, 6];
const LEFT_OUT = ['script', 'style', 'template', 'noscript', 'svg', 'img', 'nav', 'footer', 'button', '[hidden]'];

const heading: FormatCallback = (element, walk, builder) => {
  builder.openBlock({ leadingLineBreaks: 2 });
  builder.addInline(`${'#'.repeat(Number(element.name?.slice(1)))} `);
  walk(element.children, builder);
  builder.closeBlock({ trailingLineBreaks: 2 });
};

const htmlToText = compile({
  wordwrap: false,
  // Pages nested more deeply would overflow the stack.
  limits: { maxDepth: 200, maxBaseElements: 1 },
  baseElements: { selectors: ['main', 'body'], orderBy: 'selectors', returnDomByDefault: true },
  formatters: { heading },
  selectors: [
    ...LEVELS.map((level) => ({ selector: `h${level}`, format: 'heading' })),
    ...LEFT_OUT.map((selector) => ({ selector, format: 'skip' })),
    { selector: 'a', options: { hideLinkHrefIfSameAsText: true } },
    { selector: 'td', format: 'inlineSurround', options: { suffix: ' | ' } },
    { selector: 'th', format: 'inlineSurround', options: { suffix: ' | ' } },
    { selector: 'tr', format: 'block' },
  ],
});

function fromHtml(html: string): string {
  // The parser's time grows with the square of the tags that are open.
  const open =
    (html.match(/<(?!br|img|input|link|meta)[a-z]/gi)?.length ?? 0) - (html.match(/<\/[a-z]|\/>/gi)?.length ?? 0);
  if (open > LIMITS.runbookOpenTags)
    throw notSentError(`the runbook leaves more than ${LIMITS.runbookOpenTags} HTML tags open`);
  return htmlToText(html);
}

const slugOf = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

/** Where the link ends in `#a-heading`, just that section: one page often holds the runbooks of many alerts. */
export function plainTextOf({ text, isHtml }: Runbook, fragment: string): string {
  const lines = (isHtml ? fromHtml(text) : text).trim().split(/\r\n?|\n/);
  let isCode = false;
  const levels = lines.map((line) => {
    if (/^\s*(?:```|~~~)/.test(line)) isCode = !isCode;
    return isCode ? 0 : (/^#{1,6}(?= )/.exec(line)?.[0].length ?? 0);
  });
  const wanted = slugOf(unescape(fragment));
  const start = wanted ? lines.findIndex((line, at) => levels[at] && slugOf(line) === wanted) : -1;
  if (start === -1) return lines.join('\n');
  const end = levels.findIndex((level, at) => at > start && level > 0 && level <= (levels[start] ?? 0));
  return lines
    .slice(start, end === -1 ? undefined : end)
    .join('\n')
    .trim();
}
