import { lexTemplate } from './compile/lexer.js';
import type { Reference, Template } from './types.js';

/**
 * The template's source with `placeholder` printed in place of each `{{ }}` that reads an unknown value.
 * If a `{% %}` reads one, nothing is known from the first `{% %}` on.
 */
export function withPlaceholders(
  { source, references }: Template,
  isUnknown: (reference: Reference) => boolean,
  placeholder: string,
): string {
  const unknown = references.filter(isUnknown);
  if (unknown.length === 0) return source;
  const tags = lexTemplate(source).filter(({ type }) => /-(?:start|end)$/.test(type));
  const spans = new Map<number, number>();
  let end = source.length;
  for (const { offset } of unknown) {
    const closing = tags.findIndex(({ colno }) => colno > offset);
    if (tags[closing]?.type === 'variable-end') spans.set(tags[closing - 1]?.colno ?? 0, tags[closing].colno);
    else end = tags.find(({ type }) => type === 'block-start')?.colno ?? 0;
  }

  const text = JSON.stringify(placeholder);
  let result = '';
  let at = 0;
  for (const [opening, closing] of spans) {
    if (opening >= end) break;
    // The opening keeps its `-`, which trims the text before it.
    result += `${source.slice(at, opening + (source[opening + 2] === '-' ? 3 : 2))} ${text} `;
    at = closing;
  }
  result += source.slice(at, end);
  return end === source.length ? result : `${result}{{${source[end + 2] === '-' ? '-' : ''} ${text} }}`;
}
