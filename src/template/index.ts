import nunjucks from 'nunjucks';
import { messageOf } from '../base/text.js';
import { TemplateError, TemplateSyntaxError } from './errors.js';
import type { Expression, Template, Variables } from './types.js';

export type * from './types.js';
export { TemplateError, TemplateSyntaxError };

const WHOLE = /^\s*\{\{((?:(?!\}\})[^])*)\}\}\s*$/;
const environment = new nunjucks.Environment([], { autoescape: false });

function compile(source: string): (variables: Variables) => string {
  let template: nunjucks.Template;
  try {
    template = new nunjucks.Template(source, environment, undefined, true);
  } catch (error) {
    throw new TemplateSyntaxError(messageOf(error), 0);
  }
  return (variables) => {
    try {
      return template.render(variables);
    } catch (error) {
      throw new TemplateError(messageOf(error));
    }
  };
}

export function compileTemplate(source: string): Template {
  const render = compile(source);
  return {
    source,
    references: [],
    render,
    parts: (variables) => [{ text: render(variables), isData: source.includes('{{') }],
  };
}

export function compileExpression(source: string): Expression {
  const render = compile(`{{ keep(${WHOLE.exec(source)?.[1] ?? source}) }}`);
  const evaluate = (variables: Variables): unknown => {
    let kept: unknown;
    render({ ...variables, keep: (value: unknown) => (kept = value) });
    return kept;
  };
  return { source, references: [], evaluate, test: (variables) => Boolean(evaluate(variables)) };
}

export function isWholeExpression(source: string): boolean {
  return WHOLE.test(source);
}

export function printValue(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value ?? '').replace(/^""$/, '');
}
