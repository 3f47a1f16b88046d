import { closingText, hasTags, lexBareExpression, lexTemplate, type Token } from './compile/lexer.js';
import { TemplateParser } from './compile/parser.js';
import { checkCondition } from './compile/pitfalls.js';
import { constant, generate, steps, type Program } from './compile/program.js';
import { Rewriter } from './compile/rewriter.js';
import { TemplateSyntaxError } from './errors.js';
import { toData, toText } from './runtime/print.js';
import { inCondition, inRun, joinParts, present } from './runtime/run.js';
import { isTrue } from './runtime/values.js';
import type { Expression, Part, Reference, RenderOptions, Template, Variables } from './types.js';

export { TemplateError, TemplateSyntaxError } from './errors.js';
export { withPlaceholders } from './placeholders.js';
export type * from './types.js';

const CACHE_SIZE = 1_000;

/** Throws a TemplateSyntaxError for anything that could not be given Jinja2's meaning. */
export function compileTemplate(source: string): Template {
  if (hasTags(source)) return taggedTemplate(source);
  const text = closingText(source);
  return { source, references: [], render: () => text, parts: () => (text ? [{ text, isData: false }] : []) };
}

const taggedTemplate = cached((source): Template => {
  const { references, run } = prepare((rewriter) => {
    const tree = new TemplateParser(source, lexTemplate(source)).parse();
    const body = rewriter.scoped(() => [rewriter.statement(tree)]);
    return () => generate(body, constant(null), rewriter.slotCount);
  });
  const parts = (variables: Variables, options?: RenderOptions): Part[] =>
    inRun(options, (written) => {
      run(variables);
      return written;
    });
  return { source, references, parts, render: (variables, options) => joinParts(parts(variables, options)) };
});

/** Takes a bare expression, or one whole `{{ }}`. */
export const compileExpression = cached((source) => expressionOf(source, false));

/** The same for an expression whose truth is asked. It also refuses one that would always be true by mistake. */
export const compileCondition = cached((source) => expressionOf(source, true));

function expressionOf(source: string, isCondition: boolean): Expression {
  const { references, run } = prepare((rewriter) => {
    const node = new TemplateParser(source, lexExpression(source)).parseWhole();
    if (isCondition) checkCondition(node);
    const result = rewriter.placed(node, rewriter.value(node));
    return () => generate(steps([]), result, rewriter.slotCount);
  });
  return {
    source,
    references,
    evaluate: (variables, options) =>
      inRun(options, () => inCondition(() => toData(present(run(variables), 'the value')))),
    test: (variables, options) => inRun(options, () => inCondition(() => isTrue(run(variables)))),
  };
}

/** Whether the source is exactly one `{{ }}`, with nothing but whitespace around it. */
export function isWholeExpression(source: string): boolean {
  try {
    return isBraced(source) && wholeExpression(source) !== undefined;
  } catch (error) {
    if (error instanceof TemplateSyntaxError) return false;
    throw error;
  }
}

/** How `{{ }}` prints a value. */
export function printValue(value: unknown): string {
  return inRun({}, () => toText(value));
}

export function isBraced(source: string): boolean {
  return source.trimStart().startsWith('{{');
}

function wholeExpression(source: string): Token[] | undefined {
  const tokens = lexTemplate(source).filter(({ type }) => type !== 'data');
  const end = tokens.find(({ type }) => type === 'variable-end');
  return end && /^-?\}\}\s*$/.test(source.slice(end.colno)) ? tokens : undefined;
}

export function lexExpression(source: string): Token[] {
  const tokens = isBraced(source) ? wholeExpression(source) : lexBareExpression(source);
  if (tokens) return tokens;
  throw new TemplateSyntaxError('expected one expression: put all of it inside one {{ }}, or use no braces', 0);
}

/**
 * Checks a source now, and makes its JavaScript on first use. Most templates never run, so the source is read again
 * then, which costs less than keeping every tree.
 */
function prepare(rewrite: (rewriter: Rewriter) => () => Program): { references: Reference[]; run: Program } {
  const checker = new Rewriter();
  rewrite(checker);
  let program: Program | undefined;
  return {
    references: checker.references.sort((a, b) => a.offset - b.offset),
    run: (variables) => (program ??= rewrite(new Rewriter())())(variables),
  };
}

function cached<T>(compile: (source: string) => T): (source: string) => T {
  const cache = new Map<string, T>();
  return (source) => {
    const compiled = cache.get(source) ?? compile(source);
    if (cache.size >= CACHE_SIZE) cache.clear();
    cache.set(source, compiled);
    return compiled;
  };
}
