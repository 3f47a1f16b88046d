// Markdown as Slack's markup, which has no headings, lists or tables.
import { type Block, type Inline, inlineText, onOneLine, parseMarkdown } from '../../../base/markdown.js';
import { escape, styled } from './escape.js';

export const FENCE = '```';
const MARKERS = { bold: '*', italic: '_', strike: '~' };
const WIDEST_COLUMN = 30;

export function markdownMarkup(text: string, isInline: boolean = false): string {
  const blocks = parseMarkdown(text);
  return isInline ? inlineMarkup(onOneLine(blocks)) : blocksMarkup(blocks, '');
}

/** Slack cannot nest a style in itself, so one that is `open` is not begun again. */
function inlineMarkup(inlines: Inline[], open: string[] = []): string {
  const markup = (inline: Inline): string => {
    if (typeof inline === 'string') return escape(inline);
    if ('code' in inline) return styled('`', escape(inline.code));
    if ('url' in inline) return `<${escape(inline.url)}>`;
    const inner = inlineMarkup(inline.of, [...open, inline.style]);
    return open.includes(inline.style) ? inner : styled(MARKERS[inline.style], inner);
  };
  return inlines.map(markup).join('');
}

function blocksMarkup(blocks: Block[], indent: string): string {
  const gap = (index: number): string =>
    index > 0 && !indent && isText(blocks[index - 1]) && isText(blocks[index]) ? '\n' : '';
  return blocks.map((block, index) => gap(index) + blockMarkup(block, indent)).join('\n');
}

const isText = (block: Block | undefined): boolean => block !== undefined && 'paragraph' in block;

function blockMarkup(block: Block, indent: string): string {
  if ('paragraph' in block) return inlineMarkup(block.paragraph);
  if ('heading' in block) return inlineMarkup([{ style: 'bold', of: block.heading }]);
  if ('code' in block) return fenced(block.code);
  if ('table' in block) return fenced(aligned(block.table.map((row) => row.map(inlineText))));
  // Slack takes the escaped sign for a quote too.
  if ('quote' in block) return blocksMarkup(block.quote, indent).replace(/^/gm, '&gt; ');
  return block.list
    .map(
      ({ number, blocks }) =>
        `${indent}${number === null ? '•' : `${number}.`} ${blocksMarkup(blocks, `${indent}    `)}`,
    )
    .join('\n');
}

function fenced(code: string): string {
  return code.includes(FENCE) ? escape(code) : `${FENCE}\n${escape(code)}\n${FENCE}`;
}

function aligned(rows: string[][]): string {
  const widths = (rows[0] ?? []).map((_, column) =>
    Math.min(WIDEST_COLUMN, Math.max(...rows.map((row) => row[column]?.length ?? 0))),
  );
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}
