// The forms above lists.
import { Refusal } from '../../../incidents/refusal.js';
import { PIPELINES_WITH } from '../../../store/queries/lists.js';
import { type Content, html, type Html, type Query, withQuery } from '../html.js';
import type { PageRequest } from '../page.js';
import { pager } from './blocks.js';
import { capital, notice, sentence } from './text.js';

/** Without `autocomplete="off"`, Back would put in what was chosen on leaving, over a list that it does not filter. */
export function filterForm(path: string, fields: Content, button: string = 'Filter'): Html {
  return html`<form class="filters" action="${path}" autocomplete="off">${fields} <button>${button}</button></form>`;
}

/** The chosen value is listed even if it is none of `values`, so that the form shows what is applied. */
export function choice(field: string, values: Iterable<string>, chosen: string | undefined): Html {
  const options = [...new Set([...values, ...(chosen ? [chosen] : [])])].map(
    (value) => html`<option value="${value}" ${value === chosen && 'selected'}>${value}</option>`,
  );
  return html`<label
    >${capital(field)}
    <select name="${field}">
      <option value="">any</option>
      ${options}
    </select></label
  >`;
}

/** A pipeline that has been removed stays, for as long as the list has anything of it. */
export async function pipelineChoice(
  { catalog, service }: PageRequest,
  table: keyof typeof PIPELINES_WITH,
  chosen: string | undefined,
): Promise<Html> {
  const names = [...catalog.all(), ...(await PIPELINES_WITH[table](service.store, {}))].map(({ name }) => name);
  return choice('pipeline', names.sort(), chosen);
}

export function textField(field: string, label: string, value: string | undefined, example: string): Html {
  return html`<label class="${field}"
    >${label} <input name="${field}" value="${value}" placeholder="${example}" autocapitalize="off" spellcheck="false"
  /></label>`;
}

export function periodFields({ since, until }: { since?: string | undefined; until?: string | undefined }): Content {
  return [
    textField('since', 'Since (UTC)', since, '12h, 7d'),
    textField('until', 'Until (UTC)', until, 'YYYY-MM-DD hh:mm'),
  ];
}

export function isFiltered(filter: Query): boolean {
  return Object.values(filter).some(Boolean);
}

export function newestAndOlder(path: string, filter: Query, cursor: string | undefined, next: string | null): Content {
  return pager({
    Newest: cursor && withQuery(path, filter),
    Older: next && withQuery(path, { ...filter, cursor: next }),
  });
}

/** A mistake is shown under the form, so that what was typed can be mended. */
export function refusedFilter(error: unknown): Html {
  if (!(error instanceof Refusal) || error.kind !== 'invalid') throw error;
  return notice('bad', sentence(error.message));
}
