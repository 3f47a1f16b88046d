import type { Document, YAMLError } from 'yaml';
import type { Source } from './source.js';
import { TOO_DEEP } from './value.js';

export const QUOTE_TEMPLATE = 'YAML reads an unquoted {{ }} or {% %} as a map; put the whole value in quotes';
export const CURLY_QUOTES = 'these quotes are curly, so they would be part of the value; type straight ones';
export const ODD_SPACE = 'this line has a no-break space, which YAML does not read as a space; retype it';

/** Reports a file's first syntax error, since the later ones mostly follow from it, and every unknown tag. */
export function explainSyntax(source: Source, documents: readonly Document.Parsed[]): void {
  const errors = documents.flatMap((document) => document.errors);
  const first = errors.reduce<YAMLError | undefined>((a, b) => (a && a.pos[0] <= b.pos[0] ? a : b), undefined);
  if (first) source.report(first.pos[0], explain(first, lineAt(source.text, first.pos[0])));
  for (const { code, pos } of documents.flatMap((document) => document.warnings)) {
    if (code !== 'TAG_RESOLVE_FAILED') continue;
    source.report(pos[0], 'YAML reads a leading "!" as a tag; put the value in quotes, and write "not" to negate');
  }
}

function explain({ code, message }: YAMLError, line: string): string {
  if (code === 'RESOURCE_EXHAUSTION') return TOO_DEEP;
  if (code === 'TAB_AS_INDENT' || /^ *\t/.test(line)) return 'YAML is indented with spaces, and this line has a tab';
  if (line.includes('\u00A0')) return ODD_SPACE;
  if (line.startsWith('```')) return 'this is a Markdown code fence; remove it, and the one that closes it';
  if (code === 'BAD_DQ_ESCAPE') return 'a backslash in double quotes starts an escape; use single quotes or double it';
  const unquoted = line.replace(/"[^"]*"|'[^']*'/g, '');
  if (/\{[{%]/.test(unquoted)) return QUOTE_TEMPLATE;
  if (/[[{].*\$\{/.test(unquoted)) return 'inside [ ] or { }, a ${VAR} must be in quotes';
  if (code === 'BLOCK_AS_IMPLICIT_KEY') {
    return 'not valid YAML: put a value that holds ": " in quotes, or check the indentation of the next line';
  }
  // Some of the library's messages end in a piece of the file, which could be a secret.
  return `not valid YAML: ${message.replace(/: .*/s, '')}`;
}

function lineAt(text: string, offset: number): string {
  const start = text.lastIndexOf('\n', Math.max(0, offset - 1)) + 1;
  return text.slice(start, start + 500).split('\n', 1)[0] ?? '';
}
