// The pieces that pages are laid out with.
import { truncate } from '../../../base/text.js';
import { type Content, html, type Html } from '../html.js';

export function heading(title: Content, above: Content = null, actions: Content = null): Html {
  return html`<div id="heading" class="heading">
    <div>
      ${above && html`<p class="muted">${above}</p>`}
      <h1>${title}</h1>
    </div>
    <div class="actions">${actions}</div>
  </div>`;
}

/** A live update finds it again by `id`, whatever has appeared above it. */
export function section(id: string, title: Content, body: Content, aside: Content = null): Html {
  return html`<section id="${id}">
    <header>
      <h2>${title}</h2>
      <span class="muted small">${aside}</span>
    </header>
    ${body}
  </section>`;
}

export function list(rows: Html[], whenEmpty: Content = null): Html {
  return rows.length > 0
    ? html`<ul class="card rows">
        ${rows}
      </ul>`
    : html`<p class="card empty">${whenEmpty}</p>`;
}

/** Leaves out the terms that have nothing to say. */
export function facts(terms: Record<string, Content>): Html {
  const told = Object.entries(terms).filter(([, value]) => value);
  return html`<dl class="facts">
    ${told.map(
      ([term, value]) =>
        html`<div>
          <dt>${term}</dt>
          <dd>${value}</dd>
        </div>`,
    )}
  </dl>`;
}

/** Text as it is, and anything else as JSON. */
export function verbatim(title: Content, value: unknown, mostChars: number = Infinity): Content {
  if (value === null || value === undefined || value === '') return null;
  const text = typeof value === 'string' ? value : JSON.stringify(value, null, 2);
  return html`<div class="verbatim">
    <h3>${title}</h3>
    <pre>${truncate(text, mostChars)}</pre>
  </div>`;
}

export function pager(links: Record<string, string | false | null | undefined>): Content {
  const shown = Object.entries(links).flatMap(([label, href]) =>
    href ? [html`<a class="button" href="${href}">${label}</a>`] : [],
  );
  return shown.length > 0 && html`<p class="actions pager">${shown}</p>`;
}
