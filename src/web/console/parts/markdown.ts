// A model's Markdown on a page. It goes through `html` like any other text.
import { brief } from '../../../base/lines.js';
import { type Block, type Inline, onOneLine, parseMarkdown, withoutMarkdown } from '../../../base/markdown.js';
import { type Content, html, outsideLink } from '../html.js';

/** Longer text is shown as it is, since the time to parse it can grow faster than its length. */
const MOST_PARSED = 10_000;

export function showMarkdown(text: string, isInline: boolean = false): Content {
  const blocks = text.length > MOST_PARSED ? [{ paragraph: [text] }] : parseMarkdown(text);
  return isInline ? onOneLine(blocks).map(showInline) : html`<div class="markdown">${blocks.map(showBlock)}</div>`;
}

/** For a row of a list. */
export function briefWords(text: string, max: number): string {
  return brief(withoutMarkdown(text.slice(0, max * 2)), max);
}

function showInline(inline: Inline): Content {
  if (typeof inline === 'string') return inline;
  if ('code' in inline) return html`<code>${inline.code}</code>`;
  if ('url' in inline) return outsideLink(inline.url);
  const inner = inline.of.map(showInline);
  if (inline.style === 'bold') return html`<strong>${inner}</strong>`;
  return inline.style === 'italic' ? html`<em>${inner}</em>` : html`<del>${inner}</del>`;
}

// Line breaks in a paragraph are shown, so no formatter may add any.
// prettier-ignore
function showBlock(block: Block): Content {
  if ('paragraph' in block) return html`<p>${block.paragraph.map(showInline)}</p>`;
  if ('heading' in block) return html`<h4>${block.heading.map(showInline)}</h4>`;
  if ('code' in block) return html`<pre><code>${block.code}</code></pre>`;
  if ('quote' in block) return html`<blockquote>${block.quote.map(showBlock)}</blockquote>`;
  if ('table' in block) {
    const cell = (inlines: Inline[], row: number): Content =>
      row === 0 ? html`<th>${inlines.map(showInline)}</th>` : html`<td>${inlines.map(showInline)}</td>`;
    return html`<table>${block.table.map((cells, row) => html`<tr>${cells.map((each) => cell(each, row))}</tr>`)}</table>`;
  }
  const items = block.list.map(({ number, blocks }) =>
    number === null ? html`<li>${blocks.map(showBlock)}</li>` : html`<li value="${number}">${blocks.map(showBlock)}</li>`);
  return block.list[0]?.number === null ? html`<ul>${items}</ul>` : html`<ol>${items}</ol>`;
}
