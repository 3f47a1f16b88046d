import { keepingMask } from './masked.js';
import { difference, floorQuotient, negative, power, product, remainder, sum, trueQuotient } from './numbers.js';
import { formatPercent } from './percent-format.js';
import { toText } from './print.js';
import { checkChars, checkItems, fail, ITEM_COST, spend } from './run.js';
import { repeat } from './strings.js';
import {
  asInteger,
  asNumeric,
  describe,
  exactly,
  isInteger,
  isList,
  isNumeric,
  kindOf,
  Tuple,
  tupleOf,
  type Numeric,
} from './values.js';

type Operator = (left: unknown, right: unknown) => unknown;

function onNumbers(
  symbol: string,
  operate: (left: Numeric, right: Numeric) => Numeric,
  otherwise?: Operator,
): Operator {
  return (left, right) => {
    if (isNumeric(left) && isNumeric(right)) return operate(left, right);
    const result = keepingMask(left, keepingMask(right, otherwise?.(left, right)));
    return result ?? fail(`cannot use ${symbol} on ${describe(left)} and ${describe(right)}`);
  };
}

function isListOrTuple(value: unknown): value is unknown[] {
  return value instanceof Tuple || kindOf(value) === 'list';
}

function joinTexts(left: string, right: string): string {
  checkChars(left.length + right.length);
  // Appending to long text does not copy it.
  spend(Math.min(left.length, right.length));
  return left + right;
}

function addSequences(left: unknown, right: unknown): unknown {
  if (typeof left === 'string' && typeof right === 'string') return joinTexts(left, right);
  if (!isListOrTuple(left) || !isList(right) || kindOf(left) !== kindOf(right)) return undefined;
  checkItems(left.length + right.length);
  spend(left.length + right.length);
  return left instanceof Tuple ? tupleOf(left.concat(right)) : left.concat(right);
}

function repeatSequence(left: unknown, right: unknown): unknown {
  const [sequence, times] = isNumeric(left) ? [right, left] : [left, right];
  if (typeof sequence === 'string') return repeat(sequence, asInteger(times));
  if (!isListOrTuple(sequence)) return undefined;
  const length = sequence.length * Math.max(0, asInteger(times));
  checkItems(length);
  spend(length * ITEM_COST);
  const items = Array.from({ length }, (_, index) => sequence[index % sequence.length]);
  return sequence instanceof Tuple ? tupleOf(items) : items;
}

export const OPERATORS = {
  '+': onNumbers('+', sum, addSequences),
  '-': onNumbers('-', difference),
  '*': onNumbers('*', product, repeatSequence),
  '/': onNumbers('/', trueQuotient),
  '//': onNumbers('//', floorQuotient),
  '%': onNumbers('%', remainder, (left, right) => (typeof left === 'string' ? formatPercent(left, right) : undefined)),
  '**': onNumbers('**', power),
  '~': (left, right) => joinTexts(toText(left), toText(right)),
} satisfies Record<string, Operator>;

export const SIGNS = {
  '-': (value) => negative(asNumeric(value)),
  '+': (value) => (isInteger(value) ? exactly(value) : asNumeric(value)),
} satisfies Record<string, (value: unknown) => Numeric>;
