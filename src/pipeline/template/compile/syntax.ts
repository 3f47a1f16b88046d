// What the parser makes. Nodes are told apart by `typename`, and `colno` holds an offset in the source, because
// nunjucks's parser makes some of them (Or, And, Not, If, Output, NodeList) and reads the others.
import type { COMPARISONS } from '../runtime/compare.js';
import type { OPERATORS, SIGNS } from '../runtime/operators.js';

type Node<Name extends string, Fields> = {
  typename: Name;
  colno: number;
  /** As the author wrote it, on the nodes that an error may have to name. */
  text?: string;
  /** The offset just after that text. */
  end?: number;
} & Fields;

export interface Arguments {
  plain: Expression[];
  named: [name: string, value: Expression][];
}

export interface Comparison {
  operator: keyof typeof COMPARISONS;
  right: Expression;
}

export type Name = Node<'Symbol', { value: string }>;
export type Lookup = Node<'Lookup', { target: Expression; key: Expression }>;
export type Call = Node<'Call', { kind: CallKind; name: string; subject: Expression } & Arguments>;
export type CallKind = 'filter' | 'test' | 'method' | 'function';
export type Binary = Node<'Binary', { operator: keyof typeof OPERATORS; left: Expression; right: Expression }>;

/** A `set` or `filter` block. Its result is the Captured text, after any filters. */
export type Capture = Node<'Capture', { body: Block; result: Expression }>;

export type Expression =
  | Name
  | Lookup
  | Call
  | Binary
  | Node<'Literal', { value: unknown }>
  | Node<'List' | 'Tuple', { items: Expression[] }>
  | Node<'Dict', { entries: [key: Expression, value: Expression][] }>
  | Node<'Slice', { target: Expression; bounds: Expression[] }>
  | Node<'Sign', { operator: keyof typeof SIGNS; target: Expression }>
  | Node<'Compare', { left: Expression; comparisons: Comparison[] }>
  | Node<'And' | 'Or', { left: Expression; right: Expression }>
  | Node<'Not', { target: Expression }>
  | Node<'InlineIf', { cond: Expression; body: Expression; else_: Expression | null }>
  | Capture
  /** The text that the body of the nearest Capture wrote. */
  | Node<'Captured', unknown>;

export type Block = Node<'NodeList', { children: Statement[] }>;
export type For = Node<
  'For',
  { target: Expression; over: Expression; cond: Expression | null; body: Block; else_: Block | null }
>;

export type Statement =
  | Block
  | For
  | Node<'Output', { children: [Expression | Node<'TemplateData', { value: string }>] }>
  | Node<'If', { cond: Expression; body: Block; else_: Statement | null }>
  | Node<'Set', { target: Expression; value: Expression }>
  | Node<'With', { bindings: [target: Expression, value: Expression][]; body: Block }>;

export function literal(value: unknown, colno: number): Expression {
  return { typename: 'Literal', colno, value };
}
