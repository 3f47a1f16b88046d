import { messageOf, plural } from '../../../base/text.js';
import { own } from '../../../base/values.js';
import { builtin, REQUIRED, type Builtin, type Builtins } from '../builtins/builtin.js';
import { FILTERS, mapping, selecting, SELECTORS } from '../builtins/filters.js';
import { FUNCTIONS } from '../builtins/functions.js';
import { METHODS } from '../builtins/methods.js';
import { TESTS } from '../builtins/tests.js';
import { isTrue } from '../runtime/values.js';
import { refuse, refuseUnknown, type Depth } from './refuse.js';
import { literal, type Call, type CallKind, type Expression } from './syntax.js';

const BUILTINS: Record<CallKind, Builtins> = { filter: FILTERS, test: TESTS, method: METHODS, function: FUNCTIONS };
const UNSUPPORTED: Record<CallKind, string[]> = {
  filter: ['attr', 'forceescape', 'pprint', 'random', 'striptags', 'urlize', 'wordwrap', 'xmlattr'],
  test: ['callable', 'escaped', 'filter', 'test'],
  method: ['append', 'clear', 'extend', 'insert', 'pop', 'remove', 'reverse', 'setdefault', 'sort', 'update'],
  function: ['cycler', 'joiner', 'lipsum'],
};
const IS_TRUE = builtin({}, isTrue, { takesMasked: true });

interface ResolvedCall {
  callee: Builtin;
  /** One for each parameter, in order. */
  values: Expression[];
}

/** Finds what a call names and matches the arguments to it, or refuses the call. */
export function resolveCall(call: Call, depth: Depth): ResolvedCall {
  const { kind, name, plain } = call;
  if (kind === 'filter' && name === 'map' && plain.length > 0) {
    const { callee, values } = depth.within(call, () => resolveCall(innerCall(call, 'filter', plain), depth));
    return { callee: mapping(callee), values };
  }
  const selector = kind === 'filter' ? own(SELECTORS, name) : undefined;
  if (selector) {
    const [attribute, ...rest] = selector.hasAttribute ? plain : [literal(null, call.colno), ...plain];
    if (!attribute) refuse(`${name} needs the name of an attribute`, call);
    const test =
      rest.length > 0
        ? resolveCall(innerCall(call, 'test', rest), depth)
        : { callee: IS_TRUE, values: matchArguments({ ...call, plain: [] }, IS_TRUE) };
    return { callee: selecting(test.callee, selector.keeps), values: [attribute, ...test.values] };
  }
  const callee = own(BUILTINS[kind], name) ?? refuseCallee(call);
  const values = matchArguments(call, callee);
  if (callee === TESTS.sameas && !values.every(isSingleton)) refuse('sameas takes true, false or none; use ==', call);
  try {
    callee.checkLiterals?.(values.map((value) => (value.typename === 'Literal' ? value.value : undefined)));
  } catch (error) {
    refuse(`${name}: ${messageOf(error)}`, call);
  }
  return { callee, values };
}

function isSingleton(node: Expression): boolean {
  return node.typename === 'Literal' && (node.value === null || typeof node.value === 'boolean');
}

/** The call that `map('upper')` or `select('gt', 5)` makes for each item. */
function innerCall(outer: Call, kind: CallKind, [name, ...plain]: Expression[]): Call {
  if (name?.typename !== 'Literal' || typeof name.value !== 'string') {
    return refuse(`${outer.name} needs the name of a ${kind} in quotes`, name ?? outer);
  }
  return { ...outer, kind, name: name.value, colno: name.colno, plain };
}

function refuseCallee(call: Call): never {
  const { kind, name } = call;
  if (UNSUPPORTED[kind].includes(name)) {
    const advice = kind === 'method' ? ', since it changes data; collect values in a namespace()' : '';
    refuse(`the ${name} ${kind} is not supported${advice}`, call);
  }
  const filter = name === 'len' ? 'length' : name;
  if (kind !== 'test' && own(FILTERS, filter)) refuse(`unknown ${kind} "${name}"; write value | ${filter}`, call);
  const known = [...Object.keys(BUILTINS[kind]), ...(kind === 'filter' ? Object.keys(SELECTORS) : [])];
  return refuseUnknown(kind, name, known, call);
}

function matchArguments(call: Call, callee: Builtin): Expression[] {
  const { name, plain, named, colno } = call;
  if (callee.isPositional && named.length > 0) refuse(`${name} takes no named arguments`, call);
  const byName = new Map(named);
  if (byName.size < named.length) refuse(`${name} is given the same argument twice`, call);
  if (callee.isVariadic) {
    return [
      { typename: 'List', colno, items: plain },
      { typename: 'Dict', colno, entries: named.map(([key, value]) => [literal(key, colno), value]) },
    ];
  }
  const parameters = Object.keys(callee.parameters);
  if (plain.length > parameters.length) {
    refuse(
      `${name} takes ${parameters.length === 0 ? 'no arguments' : `at most ${plural(parameters.length, 'argument')}`}`,
      call,
    );
  }
  for (const [key, value] of named) {
    if (!parameters.includes(key)) refuseUnknown(`${name} argument`, key, parameters, value);
    if (parameters.indexOf(key) < plain.length) refuse(`${name} is given "${key}" twice`, value);
  }
  return parameters.map((key, index) => {
    const given = plain[index] ?? byName.get(key);
    if (!given && callee.parameters[key] === REQUIRED) refuse(`${name} needs the argument "${key}"`, call);
    return given ?? literal(callee.parameters[key], colno);
  });
}
