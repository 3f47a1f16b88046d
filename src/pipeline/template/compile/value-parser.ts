import nunjucks from 'nunjucks/src/parser.js';
import { own } from '../../../base/values.js';
import type { Token } from './lexer.js';
import { CONSTANTS, readNumber, readString } from './literals.js';
import { Depth, refuse } from './refuse.js';
import { literal, type Arguments, type Block, type Expression, type Statement } from './syntax.js';

/** Nunjucks's parser, with Jinja2's grammar for literals, lookups, slices and calls. */
export abstract class ValueParser extends nunjucks.Parser<Token, Expression, Statement, Block> {
  protected readonly depth = new Depth();

  constructor(
    private readonly source: string,
    tokens: Token[],
  ) {
    let next = 0;
    super({ tags: { VARIABLE_START: '{{' }, nextToken: () => tokens[next++] ?? null });
  }

  /** A whole expression, short of a tuple with no brackets. */
  protected abstract parseInlineIf(): Expression;

  protected override fail(message: string, _line?: number, colno?: number): never {
    return refuse(message, colno === undefined ? this.peekToken() : { colno });
  }

  protected isAt(operator: string): boolean {
    const { type, value } = this.peekToken();
    return type === 'operator' && value === operator;
  }

  protected skipOperator(operator: string): boolean {
    return this.skipValue('operator', operator);
  }

  protected unexpected(wanted: string): never {
    const { type, value } = this.peekToken();
    return this.fail(`expected ${wanted} but found ${type.endsWith('-end') ? 'nothing more' : `"${value}"`}`);
  }

  protected expectOperator(operator: string): void {
    if (!this.skipOperator(operator)) this.unexpected(`"${operator}"`);
  }

  protected expectName(what: string): Token {
    return this.peekToken().type === 'symbol' ? this.nextToken() : this.unexpected(what);
  }

  /** Notes on a node the source from `start` to here. */
  protected withText(node: Expression, start: Token): Expression {
    node.text = this.source.slice(start.colno, this.peekToken().colno).trimEnd();
    node.end = start.colno + node.text.length;
    return node;
  }

  /** One item, or a tuple if a comma follows it. */
  protected parseTuple(parseItem: () => Expression): Expression {
    const start = this.peekToken();
    const first = parseItem();
    if (!this.isAt(',')) return first;
    const items = [first];
    while (this.skipOperator(',') && !this.isAt(')') && !this.peekToken().type.endsWith('-end'))
      items.push(parseItem());
    return { typename: 'Tuple', colno: start.colno, items };
  }

  protected parseValue(): Expression {
    const start = this.peekToken();
    let node = this.withText(this.parseAtom(), start);
    while (this.isAt('.') || this.isAt('[') || this.isAt('(')) node = this.withText(this.parseSuffix(node), start);
    return node;
  }

  protected parseArguments(): Arguments {
    const found: Arguments = { plain: [], named: [] };
    if (!this.skipOperator('(')) return found;
    this.parseItems(')', () => {
      if (this.isAt('*') || this.isAt('**')) this.fail('unpacking arguments with * is not supported');
      const value = this.parseInlineIf();
      if (value.typename === 'Symbol' && this.skipOperator('=')) found.named.push([value.value, this.parseInlineIf()]);
      else if (found.named.length > 0) refuse('a plain argument cannot follow a named one', value);
      else found.plain.push(value);
    });
    return found;
  }

  private parseItems<T>(closer: string, parseItem: () => T): T[] {
    const items: T[] = [];
    while (!this.skipOperator(closer)) {
      items.push(parseItem());
      if (!this.skipOperator(',') && !this.isAt(closer)) this.unexpected(`"," or "${closer}"`);
    }
    return items;
  }

  private parseAtom(): Expression {
    const { type, value, colno } = this.peekToken();
    if (type === 'int' || type === 'float') return literal(readNumber(this.nextToken()), colno);
    if (type === 'string') {
      let text = '';
      while (this.peekToken().type === 'string') text += readString(this.nextToken());
      return literal(text, colno);
    }
    if (this.skip('symbol')) {
      const constant = own(CONSTANTS, value);
      return constant === undefined ? { typename: 'Symbol', colno, value } : literal(constant, colno);
    }
    if (this.skipOperator('['))
      return { typename: 'List', colno, items: this.parseItems(']', () => this.parseInlineIf()) };
    if (this.skipOperator('{')) {
      if (this.isAt('{')) refuse('{{ }} cannot stand inside an expression; write the name alone', { colno });
      return { typename: 'Dict', colno, entries: this.parseItems('}', () => this.parseEntry()) };
    }
    if (!this.skipOperator('(')) this.unexpected('a value');
    if (this.skipOperator(')')) return { typename: 'Tuple', colno, items: [] };
    const inner = this.parseTuple(() => this.parseInlineIf());
    this.expectOperator(')');
    return inner;
  }

  private parseEntry(): [Expression, Expression] {
    const key = this.parseInlineIf();
    this.expectOperator(':');
    return [key, this.parseInlineIf()];
  }

  private parseSuffix(target: Expression): Expression {
    if (this.isAt('(')) return this.parseCallOf(target);
    if (this.skipOperator('[')) return this.parseSubscript(target);
    this.expectOperator('.');
    const { type, colno } = this.peekToken();
    const key = type === 'int' ? readNumber(this.nextToken()) : this.expectName('a field name').value;
    return { typename: 'Lookup', colno: target.colno, target, key: literal(key, colno) };
  }

  private parseSubscript(target: Expression): Expression {
    const { colno } = target;
    if (this.isAt(']')) this.unexpected('an index');
    const parseBound = (): Expression =>
      this.isAt(':') || this.isAt(']') ? literal(null, colno) : this.parseInlineIf();
    const key = parseBound();
    if (this.skipOperator(']')) return { typename: 'Lookup', colno, target, key };
    if (!this.skipOperator(':')) this.unexpected('"]"');
    const bounds = [key, parseBound(), this.skipOperator(':') ? parseBound() : literal(null, colno)];
    this.expectOperator(']');
    return { typename: 'Slice', colno, target, bounds };
  }

  /** What is called is known by its name at load, so no value from the data is ever called. */
  private parseCallOf(callee: Expression): Expression {
    if (callee.typename === 'Symbol') {
      const { colno, value: name } = callee;
      return {
        typename: 'Call',
        kind: 'function',
        colno,
        name,
        subject: literal(null, colno),
        ...this.parseArguments(),
      };
    }
    if (callee.typename !== 'Lookup' || callee.key.typename !== 'Literal') {
      return this.fail('only a function or a method can be called');
    }
    const { colno, value } = callee.key;
    return {
      typename: 'Call',
      kind: 'method',
      colno,
      name: String(value),
      subject: callee.target,
      ...this.parseArguments(),
    };
  }
}
