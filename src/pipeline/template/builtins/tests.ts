import { COMPARISONS, equals } from '../runtime/compare.js';
import { noteTextAs } from '../runtime/guesses.js';
import { OPERATORS } from '../runtime/operators.js';
import { toText } from '../runtime/print.js';
import { isLower, isUpper } from '../runtime/strings.js';
import { isInteger, isNumeric, isTrue, kindOf, type Kind } from '../runtime/values.js';
import { builtin, REQUIRED, type Builtin, type Builtins } from './builtin.js';
import { asSwitch } from './type-filters.js';

const SEQUENCES: Kind[] = ['text', 'list', 'tuple', 'range', 'map', 'missing'];

function ofKind(...kinds: Kind[]): Builtin {
  return builtin({}, (subject) => kinds.includes(kindOf(subject)));
}

function exactly(truth: boolean): Builtin {
  return builtin({}, (subject) => {
    noteTextAs('clear yes or no', subject);
    return subject === truth;
  });
}

function comparing(operator: keyof typeof COMPARISONS, ...aliases: string[]): Builtins {
  const test = builtin({ other: REQUIRED }, COMPARISONS[operator], { isPositional: true, takesMasked: true });
  return Object.fromEntries([operator, ...aliases].map((name) => [name, test]));
}

function leaves(subject: unknown, divisor: unknown, rest: number): boolean {
  return equals(OPERATORS['%'](subject, divisor), rest);
}

export const TESTS: Builtins = {
  defined: builtin({}, (subject) => subject !== undefined, { isGuard: true }),
  undefined: builtin({}, (subject) => subject === undefined, { isGuard: true }),
  none: builtin({}, (subject) => equals(subject, null), { takesMasked: true }),
  true: exactly(true),
  false: exactly(false),
  // Jinja2 has no such test. It is `as_switch` for `selectattr`, which takes no filter.
  on: builtin({}, (subject) => isTrue(asSwitch(subject)), { takesMasked: true }),
  sameas: builtin({ other: REQUIRED }, (subject, other) => subject === other),
  boolean: builtin({}, (subject) => typeof subject === 'boolean'),
  integer: builtin({}, (subject) => isInteger(subject) && typeof subject !== 'boolean'),
  float: builtin({}, (subject) => isNumeric(subject) && !isInteger(subject)),
  number: ofKind('number'),
  string: ofKind('text'),
  mapping: ofKind('map'),
  sequence: ofKind(...SEQUENCES),
  iterable: ofKind(...SEQUENCES, 'view', 'generator'),
  even: builtin({}, (subject) => leaves(subject, 2, 0)),
  odd: builtin({}, (subject) => leaves(subject, 2, 1)),
  divisibleby: builtin({ num: REQUIRED }, (subject, divisor) => leaves(subject, divisor, 0)),
  lower: builtin({}, (subject) => isLower(toText(subject))),
  upper: builtin({}, (subject) => isUpper(toText(subject))),
  in: builtin({ seq: REQUIRED }, COMPARISONS.in, { takesMasked: true }),
  ...comparing('==', 'eq', 'equalto'),
  ...comparing('!=', 'ne'),
  ...comparing('<', 'lt', 'lessthan'),
  ...comparing('<=', 'le'),
  ...comparing('>', 'gt', 'greaterthan'),
  ...comparing('>=', 'ge'),
};
