import { parseJson } from '../base/json.js';

// An unclosed string takes the rest of the text, so that no quote is searched from twice.
const PYTHON_TOKEN =
  /'[^'\\]*(?:\\[^][^'\\]*)*'?|"[^"\\]*(?:\\[^][^"\\]*)*"?|True|False|None|[()]|,(?=\s*[\])}])(?<![[({]\s*,)/g;
const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[^])/g;

const AS_JSON: Record<string, string> = { True: 'true', False: 'false', None: 'null', '(': '[', ')': ']', ',': '' };
const ESCAPED: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', '\\': '\\', "'": "'", '"': '"' };

/** The list that this text spells in JSON or as Python prints it, or null. Nothing in it is evaluated. */
export function parseListText(text: string): unknown[] | null {
  const trimmed = text.trim();
  if (!trimmed.startsWith('[')) return null;
  return parse(() => trimmed) ?? parse(() => trimmed.replace(PYTHON_TOKEN, (token) => AS_JSON[token] ?? quote(token)));
}

function parse(json: () => string): unknown[] | null {
  try {
    return parseJson(json()) as unknown[];
  } catch {
    return null;
  }
}

/** A Python string literal as a JSON one. One that is not closed took the list's `]` with it, so the list fails. */
function quote(literal: string): string {
  return JSON.stringify(
    literal.slice(1, -1).replace(ESCAPE, (escape) => {
      if (escape.length > 2) return String.fromCodePoint(parseInt(escape.slice(2), 16));
      return ESCAPED[escape.charAt(1)] ?? escape;
    }),
  );
}
