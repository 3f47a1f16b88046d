// Lines as Markdown. All text is escaped, a model's too, so that none can become a heading, a link or HTML.
import { type Line, plainText, type Span } from '../../../base/lines.js';
import { oneLine } from '../../../base/text.js';

function escaped(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[\\`*[\]<>|~&#]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, '\\$&');
}

function code(text: string): string {
  const longest = Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length));
  const [fence, gap] = ['`'.repeat(longest + 1), longest > 0 ? ' ' : ''];
  return `${fence}${gap}${oneLine(text)}${gap}${fence}`;
}

function spanMarkdown(span: Span): string {
  if (typeof span !== 'string' && 'code' in span) return code(span.code);
  const text = escaped(plainText([[span]]));
  return typeof span !== 'string' && 'bold' in span ? `**${text.trim()}**` : text;
}

export function lineMarkdown(line: Line): string {
  return line.map(spanMarkdown).join('').trim();
}

export function section(title: string, lines: readonly Line[], otherwise: string): string {
  // What begins like a list item would otherwise nest.
  const items = lines.map((line) => `- ${lineMarkdown(line).replace(/^(\d*)([-+.)])(?= |$|-)/, '$1\\$2')}`);
  return `## ${title}\n\n${items.join('\n') || otherwise}\n`;
}
