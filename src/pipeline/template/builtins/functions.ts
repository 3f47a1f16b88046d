import { Namespace } from '../runtime/loop.js';
import { checkItems, fail, ITEM_COST, spend } from '../runtime/run.js';
import { asInteger, Dict, entriesOf, isMap, listOf, Range, unpack, type Entry } from '../runtime/values.js';
import { builtin, REQUIRED, type Builtins } from './builtin.js';

const NO_STOP = Symbol('no stop');

function range(_: unknown, first: unknown, second: unknown, third: unknown): unknown[] {
  const [start, stop] = second === NO_STOP ? [0, asInteger(first)] : [asInteger(first), asInteger(second)];
  const step = asInteger(third) || fail('the step of a range cannot be 0');
  const length = Math.max(0, Math.ceil((stop - start) / step));
  checkItems(length);
  if (!Number.isSafeInteger(start) || !Number.isSafeInteger(stop)) fail('the ends of the range are too large');
  spend(length * ITEM_COST);
  const items = new Range();
  for (let index = 0; index < length; index++) items.push(start + index * step);
  return items;
}

/** What `dict` and `namespace` take: one map or list of pairs, then named values. */
function entriesFrom(values: unknown, named: unknown): Entry[] {
  const sources = listOf(values);
  if (sources.length > 1) fail('expected one map at most, then name=value');
  const given = sources.flatMap((source) =>
    isMap(source) ? entriesOf(source) : listOf(source).map((pair) => unpack(pair, 2) as Entry),
  );
  return [...given, ...entriesOf(named as Dict)];
}

/** Functions have no subject, and get null for one. */
export const FUNCTIONS: Builtins = {
  dict: builtin({}, (_, values, named) => new Dict(entriesFrom(values, named)), { isVariadic: true }),
  namespace: builtin({}, (_, values, named) => new Namespace(new Map(entriesFrom(values, named))), {
    isVariadic: true,
  }),
  range: builtin({ stop: REQUIRED, second: NO_STOP, step: 1 }, range, { isPositional: true }),
};
