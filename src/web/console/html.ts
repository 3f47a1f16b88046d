import { unicodeEscape } from '../../base/text.js';

/** Markup that is safe to send. Only `html` makes it. */
class Html {
  constructor(readonly markup: string) {}
}

export type { Html };

/** What may stand in a template. `false` and null print nothing, so that `condition && html` works. */
export type Content = Html | string | number | false | null | undefined | readonly Content[];

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

/** Besides markup: control characters, which browsers drop, and those that reorder text and so can disguise it. */
const UNSAFE = /[&<>"'\u202a-\u202e\u2066-\u2069]|[^\P{Cc}\t\n\r]/gu;

function print(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (typeof content === 'string') {
    return content.replace(UNSAFE, (char) => ENTITIES[char] ?? unicodeEscape(char));
  }
  if (typeof content === 'number') return String(content);
  return content ? content.map(print).join('') : '';
}

/** Escapes every value put into it. Attributes must be quoted, and a URL comes from `pathTo` or `outsideLink`. */
export function html(strings: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(strings.reduce((markup, text, index) => markup + print(values[index - 1]) + text));
}

/** Changes the text between tags, and leaves tags and their attributes alone. */
export function mapText({ markup }: Html, change: (text: string) => string): Html {
  return new Html(markup.replace(/(?<=>)[^<]+/g, (text) => change(text)));
}

export type Query = Record<string, string | number | undefined>;

/** Relative to each page's `<base>`, so that the console also works under a proxy's path prefix. */
export function pathTo(...segments: string[]): string {
  return `./${segments.map((segment) => encodeURIComponent(segment.toWellFormed())).join('/')}`;
}

export function withQuery(path: string, query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs as [string, string][]).toString()}` : path;
}

/** Whoever wrote the alert chose where this goes, so the reader is told. Anything but http(s) stays text. */
export function outsideLink(target: string, label?: string): Html {
  const url = URL.parse(target);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') return html`${label ?? target}`;
  const text = label === undefined ? url.href : `${label} (${url.host})`;
  return html`<a href="${url.href}" target="_blank" rel="noopener noreferrer">${text}</a>`;
}
