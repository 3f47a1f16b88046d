import { unescape } from 'node:querystring';
import { compile, type DomNode, type FormatCallback } from 'html-to-text';
import { LIMITS } from '../../../base/limits.js';
import { notSentError } from '../../errors.js';

export interface Runbook {
  text: string;
  isHtml: boolean;
}

const LEVELS = [1, 2, 3, 4, 5, 6];
const LEFT_OUT = ['script', 'style', 'template', 'noscript', 'svg', 'img', 'nav', 'footer', 'button', '[hidden]'];
/** Without their marks, a step that was struck out would read as one to take, and 10<sup>6</sup> as 106. */
const MARKS = { del: ['~~', '~~'], s: ['~~', '~~'], strike: ['~~', '~~'], sup: ['^', ''] };
/** Or each of many empty headings would walk back over all the others. */
const MOST_ANCHOR_HOLDERS = 32;

const code: FormatCallback = (element, walk, builder) => {
  builder.openBlock({ isPre: true, leadingLineBreaks: 2 });
  walk(element.children, builder);
  // Fenced, so that a shell comment is not taken for a heading.
  builder.closeBlock({ trailingLineBreaks: 2, blockTransform: (text) => `\`\`\`\n${text.trimEnd()}\n\`\`\`` });
};

const heading: FormatCallback = (element, walk, builder) => {
  builder.openBlock({ leadingLineBreaks: 2 });
  builder.addInline(`${'#'.repeat(Number(element.name?.slice(1)))} `);
  walk(element.children, builder);
  for (const anchor of anchorsOf(element)) builder.addInline(` {#${slugOf(anchor)}}`);
  builder.closeBlock({ trailingLineBreaks: 2 });
};

const isBlank = ({ data, type, children }: DomNode): boolean =>
  !data?.trim() && !(type === 'tag' && children.length > 0);

/** Sites put it on the heading, inside it, on an empty element before it, or on the section that it opens. */
function anchorsOf(element: DomNode): string[] {
  type Linked = DomNode & { prev?: Linked | null };
  const holders = [element, ...element.children];
  let before = (element as Linked).prev;
  while (before && isBlank(before) && holders.length < MOST_ANCHOR_HOLDERS) {
    holders.push(before);
    before = before.prev;
  }
  if (!before && element.parent) holders.push(element.parent);
  return holders.flatMap(({ attribs }) => {
    const { id, name } = (attribs ?? {}) as { id?: string; name?: string };
    return id ?? name ?? [];
  });
}

const htmlToText = compile({
  wordwrap: false,
  // Pages nested more deeply would overflow the stack.
  limits: { maxDepth: 200, maxBaseElements: 1 },
  baseElements: { selectors: ['main', 'body'], orderBy: 'selectors', returnDomByDefault: true },
  formatters: { heading, code },
  selectors: [
    ...LEVELS.map((level) => ({ selector: `h${level}`, format: 'heading' })),
    ...LEFT_OUT.map((selector) => ({ selector, format: 'skip' })),
    ...Object.entries(MARKS).map(([selector, [prefix, suffix]]) => ({
      selector,
      format: 'inlineSurround',
      options: { prefix, suffix },
    })),
    { selector: 'pre', format: 'code' },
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

const ANCHOR = / ?\{#([^\s{}]*)\}|<a (?:name|id)=["']([^"'<>]*)["'] ?\/?>(?:<\/a>)?/g;

/** Each line's level as a heading, or 0. */
function levelsOf(lines: string[]): number[] {
  let isCode = false;
  return lines.map((line, at) => {
    if (/^\s*(?:```|~~~)/.test(line)) isCode = !isCode;
    if (isCode) return 0;
    const underline = /^[\p{L}\p{N}]/u.test(line) && !lines[at - 1] && /^(?:={3,}|-{3,})\s*$/.exec(lines[at + 1] ?? '');
    return /^#{1,6}(?= )/.exec(line)?.[0].length ?? (underline ? (underline[0].startsWith('=') ? 1 : 2) : 0);
  });
}

/** The line of the heading that a fragment names, or -1. */
function headingAt(lines: string[], levels: number[], fragment: string): number {
  const headings = lines.flatMap((line, at) => {
    if (!levels[at]) return [];
    const above = lines[at - (lines[at - 1] ? 1 : 2)] ?? '';
    const anchors = [...`${above.startsWith('<a ') ? above : ''}${line}`.matchAll(ANCHOR)];
    const title = slugOf(line.replace(ANCHOR, '').replace(/\]\([^()\]]*\)/g, ''));
    return [{ at, title, anchors: anchors.map(([, id, name]) => slugOf(id ?? name ?? '')) }];
  });
  const titled = (name: string): typeof headings => headings.filter(({ title }) => title === slugOf(name));
  // GitHub calls the second "Mitigation" of a page `mitigation-1`.
  const [, name = '', repeat] = /^(.+)-(\d+)$/.exec(fragment) ?? [];
  const anchored = headings.find(({ anchors }) => anchors.includes(slugOf(fragment)));
  return (anchored ?? titled(fragment)[0] ?? titled(name)[Number(repeat)])?.at ?? -1;
}

/** Where the link ends in `#a-heading`, just that section: one page often holds the runbooks of many alerts. */
export function plainTextOf({ text, isHtml }: Runbook, fragment: string): { text: string; lacksSection: boolean } {
  const lines = (isHtml ? fromHtml(text) : text).trim().split(/\r\n?|\n/);
  const levels = levelsOf(lines);
  const wanted = unescape(fragment);
  const start = slugOf(wanted) ? headingAt(lines, levels, wanted) : undefined;
  const shown = lines.map((line, at) => (levels[at] ? line.replace(ANCHOR, '') : line));
  if (start === undefined || start === -1) return { text: shown.join('\n'), lacksSection: start === -1 };
  const end = levels.findIndex((level, at) => at > start && level > 0 && level <= (levels[start] ?? 0));
  const section = shown.slice(start, end === -1 ? undefined : end);
  return { text: section.join('\n').trim(), lacksSection: false };
}
