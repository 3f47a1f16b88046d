import type { Line, Span } from '../../../base/lines.js';
import { plainText } from '../../../base/lines.js';
import { type Content, html, outsideLink } from '../html.js';
import { showMarkdown } from './markdown.js';
import { personName, time } from './text.js';

function showSpan(span: Span): Content {
  if (typeof span === 'string') return span;
  if ('bold' in span) return html`<b>${span.bold}</b>`;
  if ('code' in span) return html`<code>${span.code}</code>`;
  if ('markdown' in span) return showMarkdown(span.markdown, span.inline);
  if ('person' in span) return personName(span.person);
  if ('link' in span) return outsideLink(span.link, span.label);
  return 'time' in span ? time(span.time) : plainText([[span]]);
}

/** The words that Slack is sent, for a page. */
export function showLines(lines: readonly Line[]): Content {
  return lines.map((line) => html`<span class="line">${line.map(showSpan)}</span>`);
}
