// The scheme, host and port of a URL are the author's: written out, in a `${VAR}`, or in `vars`.
import { compileTemplate, TemplateError, TemplateSyntaxError } from '../template/index.js';
import { withoutVariables } from '../request/draft.js';
import { firstRuntimeReference, type CompileScope } from './scope.js';

const UP_TO_VALUE = /(?:[^{]|\{(?![{%#]))*\{\{.*?\}\}/sy;
const SCHEME = /^\s*(?:https?)?:\/\//i;

interface Origin {
  /** The URL, with the values that belong to its origin filled in. */
  url: string;
  /** How many `{{ }}` those were. */
  values: number;
}

/** Fills in each `{{ }}` that reads only `vars`, from the start of the URL until its path begins. */
export function resolveOrigin(url: string, scope: CompileScope): Origin {
  let settled = '';
  let rest = url;
  for (let values = 0; ; values++) {
    UP_TO_VALUE.lastIndex = 0;
    const piece = UP_TO_VALUE.exec(rest)?.[0] ?? '';
    const before = withoutVariables(settled + piece.slice(0, piece.indexOf('{{')));
    const text = piece && !/[/?#]/.test(before.replace(SCHEME, '')) ? constantText(piece, scope) : null;
    if (text === null) return { url: settled + rest, values };
    settled += text;
    rest = rest.slice(piece.length);
  }
}

function constantText(source: string, scope: CompileScope): string | null {
  try {
    const template = compileTemplate(source);
    return firstRuntimeReference(template, scope) ? null : template.render(scope.file.vars, { strict: true });
  } catch (error) {
    // Not reported here: the URL is refused later, for this error or for its origin.
    if (error instanceof TemplateError || error instanceof TemplateSyntaxError) return null;
    throw error;
  }
}
