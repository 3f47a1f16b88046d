// Reads PromQL with Prometheus's own grammar.
import { parser } from '@prometheus-io/lezer-promql';
import { notSentError } from '../../errors.js';

export type Node = ReturnType<typeof parser.parse>['topNode'];

/** The query's outermost expression, or null if it is not PromQL. */
export function parseQuery(query: string): Node | null {
  const tree = parser.parse(query);
  for (const cursor = tree.cursor(); cursor.next();) if (cursor.type.isError) return null;
  return childrenOf(tree.topNode)[0] ?? null;
}

export function childrenOf(node: Node): Node[] {
  const children: Node[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
  return children.filter(({ name }) => name !== 'LineComment');
}

/** Every part of the query, or none if it is not PromQL. */
export function nodesOf(query: string): Node[] {
  const root = parseQuery(query);
  const nodes = root ? [root] : [];
  for (const node of nodes) nodes.push(...childrenOf(node));
  return nodes;
}

export function divisionsIn(query: string): Node[] {
  return nodesOf(query).flatMap(({ name, parent }) => (name === 'Div' && parent ? [parent] : []));
}

/** The matchers of a series selector, each as PromQL. Its braces may be left out. */
export function matchersOf(selector: string): string[] {
  for (const text of [selector, `{${selector}}`]) {
    const node = parseQuery(text);
    if (node?.name !== 'VectorSelector') continue;
    const parts = childrenOf(node).flatMap((part) => (part.name === 'LabelMatchers' ? childrenOf(part) : [part]));
    return parts.map(({ name, from, to }) => {
      const written = text.slice(from, to);
      if (name === 'Identifier') return matcher('__name__', '=', written);
      return name === 'QuotedLabelName' ? `__name__=${written}` : written;
    });
  }
  throw notSentError('`selector` must be one series selector, such as {namespace="shop"}, with no function or range');
}

/** PromQL reads the escapes of a JSON string alike, so a value cannot break out of its quotes. */
export function matcher(label: string, operator: '=' | '!=' | '=~', value: string): string {
  const quote = (text: string): string => JSON.stringify(text.toWellFormed());
  return `${/^[a-z_]\w*$/i.test(label) ? label : quote(label)}${operator}${quote(value)}`;
}

export function selectorOf(matchers: readonly string[]): string {
  return `{${matchers.join(',')}}`;
}
