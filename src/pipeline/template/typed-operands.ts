// Where a template takes a value for a boolean or a number. Text is neither: "false" is true, and "0" does not equal 0.
import { isRecord } from '../../base/values.js';
import { lexBareExpression, lexTemplate } from './compile/lexer.js';
import { TemplateParser } from './compile/parser.js';
import type { Call, Expression, Statement } from './compile/syntax.js';
import type { Edit } from './sources.js';

const FILTERS = { boolean: ' | as_switch', number: ' | as_number' };

type Type = keyof typeof FILTERS;

/** What becomes of a source's value: it is tested, passed on to what may test it, or neither. */
export type Role = 'condition' | 'argument' | 'value';

/** Filters that make the text "false" of a real false. */
const MAKE_TEXT = ['lower', 'string', 'trim', 'upper'];
/** Filters and methods after which a "false" is still that word. */
const KEEP_TEXT = [...MAKE_TEXT, 'd', 'default', 'first', 'get', 'last', 'strip'];
const MAKE_NUMBER = ['abs', 'count', 'float', 'int', 'length', 'round'];
/** Filters whose result holds the items that they were given. */
const KEEP_ITEMS = ['d', 'default', 'list', 'rejectattr', 'reverse', 'selectattr', 'sort', 'unique'];

/** What these hold is text, and is read as nothing else. */
export const TEXT_MAPS = ['labels', 'common_labels', 'annotations'];

type Node = Expression | Statement;

/** Puts a filter after each such operand, if it gives the value of a variable for whose offset `isWanted` holds. */
export function typingEdits(
  source: string,
  isBare: boolean,
  role: Role,
  isWanted: (offset: number, isMadeText: boolean) => boolean,
): Edit[] {
  const types = new Map<number, Type>();
  /** The template's own names for such a value, or for an item of it. */
  const aliases = new Map<string, boolean>();
  const givesWanted = (node: Expression, isMadeText = false, isLabel = false): boolean => {
    if (node.typename === 'Symbol') return isWanted(node.colno, isMadeText) || (!isLabel && !!aliases.get(node.value));
    if (node.typename === 'Lookup') return givesWanted(node.target, isMadeText, isLabel || isTextMap(node));
    if (node.typename !== 'Call' || node.kind === 'test') return false;
    const isText = isMadeText || MAKE_TEXT.includes(node.name);
    return KEEP_TEXT.includes(node.name) && [node.subject, ...node.plain].some((each) => givesWanted(each, isText));
  };
  const take = (node: Expression | null | undefined, type: Type | null): void => {
    if (!node || !type) return;
    if (node.typename === 'InlineIf') for (const arm of [node.body, node.else_]) take(arm, type);
    else if (type === 'boolean' && isAndOr(node)) for (const side of [node.left, node.right]) take(side, type);
    else if (node.end !== undefined && givesWanted(node)) types.set(node.end, type);
  };
  const holdsWanted = (node: Expression): boolean =>
    node.typename === 'Call' && KEEP_ITEMS.includes(node.name) ? holdsWanted(node.subject) : givesWanted(node);
  const edits: Edit[] = [];
  const mayBeBoolean = (node: Expression): boolean =>
    isAndOr(node) ? [node.left, node.right].every(mayBeBoolean) : typeOf(node) === 'boolean' || givesWanted(node);

  for (const node of nodesOf(new TemplateParser(source, (isBare ? lexBareExpression : lexTemplate)(source)).parse())) {
    for (const [name, value] of bindingsOf(node))
      if (name.typename === 'Symbol') aliases.set(name.value, !isTextMap(value) && holdsWanted(value));
    if ('cond' in node) take(node.cond, 'boolean');
    else if (node.typename === 'Not') take(node.target, 'boolean');
    else if (node.typename === 'And') take(node.left, 'boolean');
    // Elsewhere, as in `mode or 'on'`, it chooses a fallback, and "off" is a value like any other.
    else if (node.typename === 'Or' && role === 'argument' && mayBeBoolean(node)) take(node.left, 'boolean');
    else if (node.typename === 'Output' && role === 'condition') take(node.children[0] as Expression, 'boolean');
    else if (isSelector(node)) {
      const end = testedFieldEnd(node);
      if (end !== undefined && holdsWanted(node.subject)) edits.push({ start: end, end, text: ", 'on'" });
    } else if (node.typename === 'Call' && node.kind === 'test') {
      take(node.subject, node.name === 'true' || node.name === 'false' ? 'boolean' : typeOf(node.plain[0]));
    } else if (node.typename === 'Compare') {
      const sides = [node.left, ...node.comparisons.map(({ right }) => right)];
      for (const [at, side] of sides.entries()) take(side, typeOf(sides[at + 1]) ?? typeOf(sides[at - 1]));
    }
  }
  return [...edits, ...[...types].map(([end, type]) => ({ start: end, end, text: FILTERS[type] }))];
}

const isTextMap = (node: Expression): boolean =>
  node.typename === 'Lookup' && node.key.typename === 'Literal' && TEXT_MAPS.includes(String(node.key.value));

function bindingsOf(node: Node): [name: Expression, value: Expression][] {
  if (node.typename === 'With') return node.bindings;
  if (node.typename === 'For') return [[node.target, node.over]];
  return node.typename === 'Set' ? [[node.target, node.value]] : [];
}

/** Where the name ends in `selectattr('safe')`, unless it is a label's or a test follows it. */
function testedFieldEnd({ plain: [field, test] }: Call): number | undefined {
  if (test || field?.typename !== 'Literal' || typeof field.value !== 'string') return undefined;
  return TEXT_MAPS.includes(field.value.split('.').at(-2) ?? '') ? undefined : field.end;
}

const isAndOr = (node: Expression): node is Extract<Expression, { typename: 'And' | 'Or' }> =>
  node.typename === 'And' || node.typename === 'Or';

/** As far as its form tells. */
function typeOf(node: Expression | undefined): Type | null {
  if (node?.typename === 'Not' || node?.typename === 'Compare') return 'boolean';
  if (node?.typename === 'Sign') return 'number';
  if (node?.typename === 'Call')
    return node.kind === 'test' ? 'boolean' : MAKE_NUMBER.includes(node.name) ? 'number' : null;
  if (node?.typename !== 'Literal' || node.value === null || typeof node.value === 'string') return null;
  return typeof node.value === 'boolean' ? 'boolean' : 'number';
}

/** Whether the template names this field or variable anywhere but in a condition. */
export function printsName(source: string, name: string): boolean {
  if (!source.includes(name)) return false;
  const nodes = [...nodesOf(new TemplateParser(source, lexTemplate(source)).parse())];
  const tested = new Set(nodesOf(nodes.map((node) => ('cond' in node ? node.cond : isSelector(node) && node))));
  const holders = new Set<Node>(nodes.flatMap((node) => (node.typename === 'Lookup' ? node.target : [])));
  return nodes.some((node) => !tested.has(node) && !holders.has(node) && namesRead(node).includes(name));
}

/** As in `name`, `pod.name`, `pod.get('name')` and `map(attribute='output.name')`. */
function namesRead(node: Node): unknown[] {
  if (node.typename === 'Symbol') return [node.value];
  if (node.typename !== 'Lookup' && node.typename !== 'Call') return [];
  const keys = node.typename === 'Lookup' ? [node.key] : [...node.plain, ...node.named.map(([, value]) => value)];
  return keys.map((key) => key.typename === 'Literal' && String(key.value).split('.').at(-1));
}

const isSelector = (node: Node): node is Call & { kind: 'filter' } =>
  node.typename === 'Call' && /^(?:select|reject)attr$/.test(node.name);

function* nodesOf(value: unknown): Generator<Node> {
  if (!Array.isArray(value) && !isRecord(value)) return;
  if ('typename' in value) yield value as Node;
  for (const inner of Object.values(value)) yield* nodesOf(inner);
}
