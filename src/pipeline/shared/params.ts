// Gives each parameter of one use its value.
import { suggest } from '../../base/nearest.js';
import { Value } from '../../base/yaml/index.js';
import { coerce, toBoolean } from '../../base/yaml/scalars.js';
import { isWholeExpression } from '../template/index.js';
import { type Argument, argumentAt, filtered } from './argument.js';
import type { UsedCopy } from './copies.js';
import { fill } from './fill.js';
import type { Meanings } from './link.js';
import { isPlainText } from '../request/config-template.js';

/** `caller` and `inside` are the meanings at the `use` and in the shared file. Null once it has reported a problem. */
export function bindParams(
  use: Value,
  { root, file }: UsedCopy,
  caller: Meanings,
  inside: Meanings,
): Map<string, Argument> | null {
  const declared = root.at('params').fields ?? new Map<string, Value>();
  const given = use.at('with');
  if (given.isSet && !given.fields) given.refuse('must be a map of parameters and their values');
  for (const [name, place] of given.fields ?? []) {
    if (declared.has(name)) continue;
    const where = root.at('params').where();
    place.refuseKey(`"${file.name}" has no such parameter (see ${where})${suggest(name, declared.keys())}`);
  }

  const params = new Map<string, Argument>();
  for (const [name, fallback] of declared) {
    const isGiven = given.at(name).isWritten;
    const place = isGiven ? given.at(name) : fallback;
    // A default may read the parameters above it.
    fill(place, 'argument', isGiven ? caller : { ...inside, params });
    if (!isGiven && !fallback.isSet) {
      use.at('use').report(`"${file.name}" needs "${name}" under \`with\` (see ${fallback.where()})`);
    } else if (!place.isSet) place.refuseKey('has no value');
    else {
      const written = file.root.at('params', name);
      if (!place.isMuted) settleType(place, written);
      if ([...place.texts()].every(([value]) => !value.isMuted) && !place.isMuted)
        params.set(name, argumentAt(place, isText(written)));
    }
    if (!params.has(name) && [...declared.values()].some(readsOthers)) return null;
  }
  return params.size === declared.size ? params : null;
}

/** Such a default would only repeat a problem that is already reported. */
const readsOthers = (fallback: Value): boolean => [...fallback.texts()].some(([, text]) => !isPlainText(text));

/** YAML reads a bare `no` as text, which a condition would take for true. */
function isBoolean({ scalar, source, start, end }: Value): boolean {
  if (typeof scalar !== 'string') return typeof scalar === 'boolean';
  return toBoolean(scalar) !== undefined && (source.text === '' || source.text.slice(start ?? 0, end ?? 0) === scalar);
}

const isText = (value: Value): boolean =>
  typeof value.scalar === 'string' && isPlainText(value.scalar) && !isBoolean(value);

/** The default says what is due, and a value is read as that where its spelling allows. */
function settleType(place: Value, fallback: Value): void {
  const { scalar } = place;
  if (typeof scalar === 'string' && !isPlainText(scalar)) {
    const filter = isBoolean(fallback) ? 'as_boolean' : typeof fallback.scalar === 'number' && 'as_number';
    if (filter && isWholeExpression(scalar)) Object.assign(place, { scalar: filtered(scalar, filter), end: null });
    return;
  }
  // In place of a template, `1.10` or `007` is a version or a tag, which would lose its zeros as a number.
  const losesDigits = typeof scalar === 'number' && (place.spelling ?? String(scalar)) !== String(scalar);
  const isTextDue = typeof fallback.scalar === 'string' && isPlainText(fallback.scalar);
  if (isBoolean(fallback) || (isBoolean(place) && !isTextDue)) {
    place.spelling ??= typeof scalar === 'string' ? scalar : null;
    const value = coerce(place, 'boolean');
    if (typeof value === 'boolean') place.scalar = value;
    else if (typeof fallback.scalar === 'boolean')
      place.refuse(`must be true or false, as its default is (see ${fallback.where()})`);
  } else if (!place.isScalar) return;
  else if (isTextDue || (losesDigits && typeof fallback.scalar === 'string')) place.scalar = coerce(place, 'string');
  else if (typeof fallback.scalar === 'number') place.scalar = coerce(place, 'number');
  else if (fallback.items) {
    place.items = [Object.assign(new Value(place.source, place, 0), { scalar, start: place.start })];
    place.scalar = undefined;
  }
}
