import { COMPARISONS } from '../runtime/compare.js';
import type { Binary, Comparison, Expression } from './syntax.js';
import { ValueParser } from './value-parser.js';

/** From the loosest to the tightest. All group to the left, even `**`. */
const PRECEDENCE: Binary['operator'][][] = [['+', '-'], ['~'], ['*', '/', '//', '%'], ['**']];
const AFTER_TEST = ['and', 'or', 'else'];

/** Jinja2's operators, filters and tests. `or`, `and` and `not` are nunjucks's own. */
export class ExpressionParser extends ValueParser {
  protected parseInlineIf(): Expression {
    return this.depth.within(this.peekToken(), () => {
      let body = this.parseOr();
      while (this.skipSymbol('if')) {
        const cond = this.parseOr();
        const otherwise = this.skipSymbol('else') ? this.parseInlineIf() : null;
        body = { typename: 'InlineIf', colno: body.colno, cond, body, else_: otherwise };
      }
      return body;
    });
  }

  protected override parseNot(): Expression {
    const token = this.peekToken();
    return token.value === 'not' ? this.depth.within(token, () => super.parseNot()) : this.parseIn();
  }

  /** `in` is one of the comparisons, and they chain: `1 < n < 3`. */
  protected override parseIn(): Expression {
    const left = this.parseBinary(0);
    const comparisons: Comparison[] = [];
    for (let operator; (operator = this.skipComparison());) comparisons.push({ operator, right: this.parseBinary(0) });
    return comparisons.length > 0 ? { typename: 'Compare', colno: left.colno, left, comparisons } : left;
  }

  protected parseFilterOf(subject: Expression): Expression {
    if (this.isAt('|')) this.fail('unexpected "||"; write "or"');
    const { value: name, colno } = this.expectName('the name of a filter');
    return { typename: 'Call', kind: 'filter', colno, name, subject, ...this.parseArguments() };
  }

  private skipComparison(): Comparison['operator'] | undefined {
    const { value } = this.peekToken();
    if (value === 'not') {
      this.nextToken();
      return this.skipSymbol('in') ? 'not in' : this.unexpected('"in"');
    }
    return Object.hasOwn(COMPARISONS, value) ? (this.nextToken().value as Comparison['operator']) : undefined;
  }

  private parseBinary(level: number): Expression {
    const operators = PRECEDENCE[level];
    if (!operators) return this.parseFiltered();
    let left = this.parseBinary(level + 1);
    for (let operator; (operator = operators.find((one) => this.isAt(one)));) {
      const { colno } = this.nextToken();
      left = { typename: 'Binary', colno, operator, left, right: this.parseBinary(level + 1) };
    }
    return left;
  }

  private parseFiltered(): Expression {
    const start = this.peekToken();
    let node = this.parseSigned();
    for (;;) {
      if (this.skipOperator('|')) node = this.withText(this.parseFilterOf(node), start);
      else if (this.skipSymbol('is')) node = this.parseTestOf(node);
      else return node;
    }
  }

  private parseSigned(): Expression {
    const { value: operator } = this.peekToken();
    if (operator !== '-' && operator !== '+') return this.parseValue();
    const sign = this.nextToken();
    return { typename: 'Sign', colno: sign.colno, operator, target: this.depth.within(sign, () => this.parseSigned()) };
  }

  private parseTestOf(subject: Expression): Expression {
    const isNegated = this.skipSymbol('not');
    const { value: name, colno } = this.expectName('the name of a test');
    const { type, value } = this.peekToken();
    // One argument may follow with no brackets: `n is divisibleby 3`.
    const hasBareArgument =
      type === 'operator' ? '[{'.includes(value) : !type.endsWith('-end') && !AFTER_TEST.includes(value);
    if (value === 'if') this.fail('put the test in brackets before "if": (x is defined) if ...');
    const given = hasBareArgument ? { plain: [this.parseValue()], named: [] } : this.parseArguments();
    const test: Expression = { typename: 'Call', kind: 'test', colno, name, subject, ...given };
    return isNegated ? { typename: 'Not', colno, target: test } : test;
  }
}
