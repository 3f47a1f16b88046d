// Jinja2 has none of these. They give a parameter of shared steps its type where only the run knows its value.
import { toBoolean } from '../../../base/yaml/scalars.js';
import { noteUnspelled } from '../runtime/guesses.js';
import { float, readFloat, readInteger } from '../runtime/numbers.js';
import { fail } from '../runtime/run.js';
import { builtin, type Builtins } from './builtin.js';

function spelledSwitch(text: string): boolean | undefined {
  const word = text.trim();
  return word === '0' || word === '1' ? word === '1' : toBoolean(word);
}

/** Any text is true in a condition, a label's "false" too. */
function asBoolean(subject: unknown): unknown {
  if (subject === undefined || subject === null || typeof subject === 'boolean') return subject;
  return (typeof subject === 'string' ? spelledSwitch(subject) : undefined) ?? fail('this must be true or false');
}

/** Other text stays as it is, since a condition may only be asking whether there is any. */
export function asSwitch(subject: unknown): unknown {
  const spelled = typeof subject === 'string' ? spelledSwitch(subject) : undefined;
  if (spelled === undefined) noteUnspelled(subject);
  return spelled ?? subject;
}

function asNumber(subject: unknown): unknown {
  if (typeof subject !== 'string') return subject;
  const number = readFloat(subject);
  return readInteger(subject, 10) ?? (number !== undefined && Number.isFinite(number) ? float(number) : subject);
}

export const TYPE_FILTERS: Builtins = {
  as_boolean: builtin({}, asBoolean),
  as_switch: builtin({}, asSwitch, { isGuard: true }),
  as_number: builtin({}, asNumber, { isGuard: true }),
  // Unlike `default`, it does not excuse a missing value in a strict template.
  as_value: builtin({}, (subject) => (subject === undefined ? '' : subject)),
};
