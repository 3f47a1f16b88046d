import { ExpressionParser } from './expression-parser.js';
import type { Token } from './lexer.js';
import { refuse, refuseUnknown } from './refuse.js';
import type { Block, Expression, Statement } from './syntax.js';

const TAGS = ['if', 'for', 'set', 'with', 'filter', 'raw'];
const CLOSING_TAGS = ['elif', 'else', ...TAGS.map((tag) => `end${tag}`)];
const UNSUPPORTED_TAGS = 'autoescape block break call continue do extends from import include macro print trans'.split(
  ' ',
);

/** Reads tags. Nunjucks walks the text, the `{{ }}` and the `if` tags, and calls back here for the rest. */
export class TemplateParser extends ExpressionParser {
  private readonly openTags: Token[] = [];
  private isAtCondition = false;

  /** For tokens that are one expression between its delimiters. */
  parseWhole(): Expression {
    this.nextToken();
    const expression = this.parseSingle();
    this.advanceAfterVariableEnd();
    return expression;
  }

  /** All that stands in a `{{ }}`, or after `if` or `in` in a tag, where an inline `if` needs brackets. */
  protected override parseExpression(): Expression {
    const start = this.peekToken();
    const parseItem = this.isAtCondition ? () => this.parseOr() : () => this.parseInlineIf();
    this.isAtCondition = false;
    return this.withText(this.parseTuple(parseItem), start);
  }

  protected override advanceAfterVariableEnd(): void {
    if (!this.skip('variable-end')) this.unexpectedAfterExpression();
  }

  protected override advanceAfterBlockEnd(name?: string): void {
    if (!name) this.nextToken();
    if (!this.skip('block-end')) this.unexpectedAfterExpression();
  }

  private unexpectedAfterExpression(): never {
    return this.isAt('=') ? this.fail('unexpected "="; compare with "=="') : this.unexpected('an operator or the end');
  }

  protected override parseUntilBlocks(...names: string[]): Block {
    const block = super.parseUntilBlocks(...names.filter((name) => name !== 'elseif'));
    const tag = this.openTags.at(-1);
    const isAtEnd = (this.peekToken() as Token | null) === null;
    return tag && isAtEnd ? refuse(`{% ${tag.value} %} is never closed with {% end${tag.value} %}`, tag) : block;
  }

  protected override parseIf(): Statement {
    this.isAtCondition = true;
    return this.depth.within(this.peekToken(), () => super.parseIf());
  }

  protected override parseStatement(): Statement | null {
    const tag = this.peekToken();
    if (this.breakOnBlocks?.includes(tag.value)) return null;
    this.openTags.push(tag);
    const statement = tag.value === 'if' ? this.parseIf() : this.depth.within(tag, () => this.parseTag());
    this.openTags.pop();
    return statement;
  }

  private parseTag(): Statement {
    const tag = this.expectName('the name of a tag');
    const { value: name, colno } = tag;
    if (name === 'for') return this.parseLoop(colno);
    if (name === 'set') return this.parseAssignment(colno);
    if (name === 'with') return this.parseWith(colno);
    if (name === 'filter') return { typename: 'Output', colno, children: [this.parseCapture('filter', true)] };
    if (name === 'raw') this.unexpected('%}');
    if (UNSUPPORTED_TAGS.includes(name)) refuse(`the ${name} tag is not supported`, tag);
    if (!CLOSING_TAGS.includes(name)) refuseUnknown('tag', name, [...TAGS, ...CLOSING_TAGS], tag);
    const open = this.openTags.at(-2);
    return refuse(`unexpected {% ${name} %}${open ? `; expected {% end${open.value} %}` : ''}`, tag);
  }

  private parseBody(tag: string): Block {
    this.advanceAfterBlockEnd(tag);
    const body = this.parseUntilBlocks(`end${tag}`);
    this.advanceAfterBlockEnd();
    return body;
  }

  /** An expression where a comma does not make a tuple. */
  private parseSingle(): Expression {
    const start = this.peekToken();
    return this.withText(this.parseInlineIf(), start);
  }

  private parseTarget(): Expression {
    return this.parseTuple(() => this.parseValue());
  }

  private parseLoop(colno: number): Statement {
    const target = this.parseTarget();
    if (!this.skipSymbol('in')) this.unexpected('"in"');
    this.isAtCondition = true;
    const over = this.parseExpression();
    const cond = this.skipSymbol('if') ? this.parseSingle() : null;
    if (this.peekToken().value === 'recursive') this.fail('recursive loops are not supported');
    this.advanceAfterBlockEnd('for');
    const body = this.parseUntilBlocks('else', 'endfor');
    const otherwise = this.skipSymbol('else') ? this.parseBody('for') : null;
    if (!otherwise) this.advanceAfterBlockEnd();
    return { typename: 'For', colno, target, over, cond, body, else_: otherwise };
  }

  private parseAssignment(colno: number): Statement {
    const target = this.parseTarget();
    if (!this.skipOperator('='))
      return { typename: 'Set', colno, target, value: this.parseCapture('set', this.skipOperator('|')) };
    const value = this.parseExpression();
    this.advanceAfterBlockEnd('set');
    return { typename: 'Set', colno, target, value };
  }

  private parseWith(colno: number): Statement {
    const bindings: [Expression, Expression][] = [];
    while (this.peekToken().type !== 'block-end') {
      if (bindings.length > 0) this.expectOperator(',');
      const target = this.parseTarget();
      this.expectOperator('=');
      bindings.push([target, this.parseSingle()]);
    }
    return { typename: 'With', colno, bindings, body: this.parseBody('with') };
  }

  private parseCapture(tag: string, isFiltered: boolean): Expression {
    const start = this.peekToken();
    const { colno } = start;
    let result: Expression = { typename: 'Captured', colno };
    for (let more = isFiltered; more; more = this.skipOperator('|'))
      result = this.withText(this.parseFilterOf(result), start);
    return { typename: 'Capture', colno, text: result.text, result, body: this.parseBody(tag) };
  }
}
