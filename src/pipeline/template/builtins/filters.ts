import { noteDefault, noteDropped, noteMeant } from '../runtime/guesses.js';
import { defined, inCondition, present } from '../runtime/run.js';
import { isTrue, iterate } from '../runtime/values.js';
import { attributeName, attributeReader, pathReader } from './attributes.js';
import { apply, builtin, REQUIRED, type Builtin, type Builtins } from './builtin.js';
import { lazy, LIST_FILTERS } from './list-filters.js';
import { NUMBER_FILTERS } from './number-filters.js';
import { REGEX_FILTERS } from './regex-filters.js';
import { TEXT_FILTERS } from './text-filters.js';
import { TYPE_FILTERS } from './type-filters.js';

const orDefault = builtin(
  { default_value: '', boolean: false },
  (subject, otherwise, ifFalse) => {
    noteMeant(otherwise);
    // Of text it asks only whether there is any, so "unknown" is no guess here.
    if (typeof subject === 'string' && subject !== '') return subject;
    const isReplaced = subject === undefined || (isTrue(ifFalse) && !isTrue(subject));
    // A null that stays is false, so a false default has said what it means.
    if (isReplaced || !isTrue(otherwise)) noteDefault(subject);
    return isReplaced ? otherwise : subject;
  },
  { isGuard: true },
);

export const FILTERS: Builtins = {
  ...TEXT_FILTERS,
  ...REGEX_FILTERS,
  ...NUMBER_FILTERS,
  ...LIST_FILTERS,
  ...TYPE_FILTERS,
  d: orDefault,
  default: orDefault,
  map: lazy({ attribute: REQUIRED, default: null }, function* (subject, attribute, otherwise) {
    const read = attributeReader(attribute, otherwise);
    for (const item of itemsOf(subject)) yield read(item);
  }),
};

/** The filters that put each item, or an attribute of it, to a test. */
export const SELECTORS: Readonly<Record<string, { keeps: boolean; hasAttribute: boolean }>> = {
  select: { keeps: true, hasAttribute: false },
  reject: { keeps: false, hasAttribute: false },
  selectattr: { keeps: true, hasAttribute: true },
  rejectattr: { keeps: false, hasAttribute: true },
};

/** `map('filter', ...)` */
export function mapping(filter: Builtin): Builtin {
  return lazy({}, function* (subject, ...values) {
    for (const item of itemsOf(subject))
      yield apply(filter, filter.isGuard ? item : present(item, 'an item'), ...values);
  });
}

/** `selectattr(attribute, 'test', ...)` and its like, where a null attribute is the item itself. */
export function selecting(test: Builtin, keeps: boolean): Builtin {
  return lazy({}, function* (subject, attribute, ...values) {
    const [read, name] = [pathReader(attribute, null), attributeName(attribute)];
    for (const item of itemsOf(subject)) {
      const tested = test.isGuard ? read(item) : defined(read(item), name);
      if (inCondition(() => apply(test, tested, ...values)) === keeps) yield item;
      else noteDropped(item);
    }
  });
}

/** These filters take anything false, such as null, for an empty list. */
function itemsOf(subject: unknown): Iterable<unknown> {
  return isTrue(subject) ? iterate(subject) : [];
}
