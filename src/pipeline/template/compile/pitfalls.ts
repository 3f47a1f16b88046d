// Constructs that parse, but that Jinja2 always fails on or answers in a way that nobody means.
import { braceProblem } from '../runtime/brace-format.js';
import { Loop } from '../runtime/loop.js';
import { percentProblem } from '../runtime/percent-format.js';
import { refuse, refuseUnknown } from './refuse.js';
import type { NameTable } from './scope.js';
import type { Binary, Call, Expression, Lookup } from './syntax.js';

const GENERATORS = ['batch', 'items', 'map', 'reject', 'rejectattr', 'select', 'selectattr', 'slice', 'unique'];
const NEED_A_LIST = ['count', 'last', 'length', 'tojson'];
const MAKE_MARKUP = ['e', 'escape', 'safe', 'tojson'];
const KEEP_MARKUP = [
  'capitalize',
  'center',
  'd',
  'default',
  'indent',
  'lower',
  'reverse',
  'string',
  'trim',
  'truncate',
  'upper',
];

export function isFilter(node: Expression, names: string[]): node is Call & { kind: 'filter' } {
  return node.typename === 'Call' && node.kind === 'filter' && names.includes(node.name);
}

export function checkNotGenerator(node: Expression): void {
  if (isFilter(node, GENERATORS)) {
    refuse(`add | list after ${node.name}: its result has no length or index, and is true even when empty`, node);
  }
}

/** For a value whose truth is asked. */
export function checkCondition(node: Expression | null): void {
  if (node?.typename === 'And' || node?.typename === 'Or') [node.left, node.right].forEach(checkCondition);
  else if (node?.typename === 'InlineIf') [node.body, node.else_].forEach(checkCondition);
  else if (node) checkNotGenerator(node);
}

/** Whether Jinja2 would hold the value as "safe" text, which HTML-escapes whatever is added to it. */
export function isMarkup(node: Expression | null, scope: NameTable): boolean {
  switch (node?.typename) {
    case 'Symbol':
      return scope.find(node.value)?.isMarkup ?? false;
    case 'Call':
      return (
        isFilter(node, MAKE_MARKUP) ||
        (KEEP_MARKUP.includes(node.name) && [node.subject, ...node.plain].some((part) => isMarkup(part, scope)))
      );
    case 'Lookup':
    case 'Slice':
      return isMarkup(node.target, scope);
    case 'Capture':
      return isMarkup(node.result, scope);
    case 'InlineIf':
      return isMarkup(node.body, scope) || isMarkup(node.else_, scope);
    case 'And':
    case 'Or':
      return isMarkup(node.left, scope) || isMarkup(node.right, scope);
    default:
      return false;
  }
}

function checkNotMarkup(node: Expression, scope: NameTable): void {
  if (isMarkup(node, scope)) {
    refuse('after tojson, escape or safe, Jinja2 escapes other text as HTML here; use ~ or the replace filter', node);
  }
}

function checkFormat(format: Expression, findProblem: (format: string) => string | undefined): void {
  const problem = format.typename === 'Literal' && typeof format.value === 'string' && findProblem(format.value);
  if (problem) refuse(problem, format);
}

export function checkBinary({ operator, left, right }: Binary, scope: NameTable): void {
  if (operator === '+' || operator === '%') checkNotMarkup(left, scope);
  if (operator === '+') checkNotMarkup(right, scope);
  if (operator === '%') checkFormat(left, percentProblem);
  const isSignedNumber = (node: Expression): boolean => node.typename === 'Sign' && node.target.typename === 'Literal';
  if (operator === '**' && isSignedNumber(left) && right.typename !== 'Literal' && !isSignedNumber(right)) {
    refuse('Jinja2 misplaces the sign of a number before **; put the number in a variable', left);
  }
}

export function checkCall({ kind, name, subject }: Call, scope: NameTable): void {
  if (kind === 'method' ? ['format', 'join', 'replace'].includes(name) : ['e', 'escape', 'format'].includes(name)) {
    checkNotMarkup(subject, scope);
  }
  if (kind === 'filter' && NEED_A_LIST.includes(name)) checkNotGenerator(subject);
  if (name !== 'format') return;
  if (kind === 'method' && subject.typename !== 'Literal') refuse('.format() works only on text in quotes', subject);
  checkFormat(subject, kind === 'method' ? braceProblem : percentProblem);
}

export function checkLookup({ target, key }: Lookup, scope: NameTable): void {
  checkNotGenerator(target);
  const isOfLoop = target.typename === 'Symbol' && scope.find(target.value)?.isLoop;
  if (isOfLoop && key.typename === 'Literal' && !Loop.attributes.has(String(key.value))) {
    refuseUnknown('loop variable', String(key.value), [...Loop.attributes.keys()], key);
  }
}
