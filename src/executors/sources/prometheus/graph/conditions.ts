// An alert's query gives values only while it fires, so what is plotted is the side of it that is compared.
import { childrenOf, type Node, parseQuery } from '../promql.js';

export interface Condition {
  value: string;
  /** `value`, then `operator`, then `limit` is the comparison. The limit is a number or another query. */
  threshold?: { operator: string; limit: string };
}

/** Each with the one that says the same from the other side. */
const COMPARISONS: Record<string, string> = { '>': '<', '>=': '<=', '<': '>', '<=': '>=', '==': '==', '!=': '!=' };

/** One for each side of an `or`. A query that is not PromQL, such as MetricsQL, is plotted whole. */
export function conditionsOf(query: string): Condition[] {
  const textOf = (node: Node, end = node.to): string => query.slice(node.from, end).trim();

  // The grammar hangs a trailing `offset` or `@` on the whole comparison, so `end` keeps it with the right side.
  const read = (node: Node, end = node.to): Condition[] => {
    const parts = childrenOf(node);
    const [left, sign, right] = [parts[0], parts[1], parts.at(-1)];
    if (left && node.name === 'ParenExpr') return read(left);
    if (left?.name === 'BinaryExpr' && /^(?:Offset|StepInvariant)Expr$/.test(node.name)) return read(left, end);
    const whole = [{ value: textOf(node, end) }];
    if (node.name !== 'BinaryExpr' || !left || !sign || !right || node.getChild('BoolModifier')) return whole;
    if (sign.name === 'And' || sign.name === 'Unless') return read(left);
    if (sign.name === 'Or') return [...read(left), ...read(right, end)];
    const operator = textOf(sign);
    const mirrored = COMPARISONS[operator];
    if (!mirrored) return whole;
    return isConstant(left)
      ? [{ value: textOf(right, end), threshold: { operator: mirrored, limit: textOf(left) } }]
      : [{ value: textOf(left), threshold: { operator, limit: textOf(right, end) } }];
  };
  const top = parseQuery(query);
  return top ? read(top) : [{ value: query }];
}

export function holds(value: number, operator: string, limit: number): boolean {
  if (operator === '!=') return value !== limit;
  return value === limit ? operator.endsWith('=') : operator.startsWith(value > limit ? '>' : '<');
}

function isConstant(node: Node): boolean {
  return node.name !== 'VectorSelector' && node.name !== 'FunctionCall' && childrenOf(node).every(isConstant);
}
