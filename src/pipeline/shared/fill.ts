// Puts the parameters into the keys of one entry. What a key takes decides how.
import { isRecord } from '../../base/values.js';
import { Value } from '../../base/yaml/index.js';
import { toBoolean } from '../../base/yaml/scalars.js';
import { readsContext } from '../compile/literals.js';
import { hasTemplate, isPlainText } from '../request/config-template.js';
import { compileExpression, compileTemplate, isWholeExpression } from '../template/index.js';
import { TemplateError, TemplateSyntaxError } from '../template/index.js';
import { asData, filtered } from './argument.js';
import { LinkError } from './errors.js';
import { textOf } from './layout.js';
import { type Form, link, type Linked, type Meanings } from './link.js';
import { findStep } from './step-paths.js';

/**
 * A `setting` must be known at load. A `config` may wait for the run, as may a `body`, where a `tojson` means something
 * and so is not worked out ahead. An `argument` is a parameter's value.
 */
type Takes = Form | 'condition' | 'setting' | 'config' | 'body' | 'argument';

const TAKE_SOURCE: readonly Takes[] = ['text', 'url', 'expression', 'condition'];

const OF_KEYS = new Map<string | number, Takes>([
  ...['when', 'condition', 'until', 'expect'].map((key) => [key, 'condition'] as const),
  ...['prompt_template', 'reason', 'feedback', 'target', 'template'].map((key) => [key, 'text'] as const),
  ...['executor_config', 'while_firing', 'config', 'over'].map((key) => [key, 'config'] as const),
  ['on', 'expression'],
]);
const OF_REQUEST = new Map<string | number, Takes>([
  ['url', 'url'],
  ['json', 'body'],
  ['input', 'body'],
  ['expect', 'condition'],
]);

/** `place` is a key of an entry, of its guardrail or verifier, or of a notification. */
function fillKey(place: Value, meanings: Meanings): void {
  const { key, scalar } = place;
  const takes = key === 'over' && typeof scalar === 'string' ? formOfOver(scalar) : (OF_KEYS.get(key) ?? 'setting');
  if (takes === 'setting' && place.fields) {
    fillKeys(place.fields, meanings);
  } else if (key === 'executor_config' && place.fields && isRequest(place.parent?.at('executor'))) {
    for (const field of place.fields.values()) fill(field, OF_REQUEST.get(field.key) ?? 'config', meanings);
  } else fill(place, takes, meanings);
  if (key === 'undoes') renameUndone(place, meanings);
}

/** The executor comes first, since it decides what its config takes. */
export function fillKeys(keys: ReadonlyMap<string, Value>, meanings: Meanings): void {
  const sorted = [...keys.values()].sort((a, b) => Number(b.key === 'executor') - Number(a.key === 'executor'));
  for (const place of sorted) fillKey(place, meanings);
}

/** As in a URL, text stays inside its `{{ }}`: with none left, the list would be read as an expression. */
const formOfOver = (text: string): Form => (hasTemplate(text) && !isWholeExpression(text) ? 'url' : 'expression');

const isRequest = (executor: Value | undefined): boolean => executor?.scalar === 'http' || executor?.scalar === 'tool';

export function fill(place: Value, takes: Takes, meanings: Meanings): void {
  for (const [value, text] of [...place.texts()]) {
    const form = takes === 'condition' || takes === 'expression' ? 'expression' : takes === 'url' ? 'url' : 'text';
    if (form === 'expression' ? text === '' || toBoolean(text) !== undefined : !hasTemplate(text)) continue;
    const role = takes === 'condition' || takes === 'argument' ? takes : 'value';
    const linked = link(value, text, { form, role, takesData: !TAKE_SOURCE.includes(takes) }, meanings);
    if (!linked) continue;
    const [only, other] = new Set(linked.params);
    if (only && !other) value.setAt = only.place;
    try {
      put(value, filled(value, linked, takes, meanings), meanings);
    } catch (error) {
      if (!(error instanceof LinkError || error instanceof TemplateError || error instanceof TemplateSyntaxError))
        throw error;
      value.refuse(error.message);
    }
  }
}

function filled(place: Value, { source, params, whole }: Linked, takes: Takes, meanings: Meanings): unknown {
  if (takes === 'condition' && typeof whole?.data === 'string') return asCondition(whole.data) ?? source;
  if (TAKE_SOURCE.includes(takes)) return source;
  if (params.length === 0 && takes !== 'argument') return source;
  if (whole) place.spelling = whole.spelling;
  const data = whole ? whole.data : source;
  if (typeof data !== 'string' || !hasTemplate(data)) return data;
  if (takes === 'body') return whole && !whole.isText ? withItsType(data) : data;

  const { vars, locals, outerLocals } = meanings;
  const bound = [...outerLocals, ...locals.values()];
  const template = compileTemplate(data);
  const unknown = template.references.find(
    ({ path: [name = ''] }) => !Object.hasOwn(vars, name) || bound.includes(name),
  );
  if (unknown && takes === 'setting')
    throw new LinkError(`must be known at load, so it cannot read ${unknown.path.join('.')}`);
  if (unknown || data.includes('${')) return data;
  const strict = { strict: true };
  return asData(
    isWholeExpression(data) ? compileExpression(data).evaluate(vars, strict) : template.render(vars, strict),
  );
}

/** In a body, a template gives text unless it ends in `tojson`. A label or an annotation is text anyway. */
function withItsType(text: string): string {
  const isSettled = /^\{\{ *(?:labels|annotations)\.\w+ *\}\}$|\|\s*tojson\b[^|]*$/.test(text);
  return isWholeExpression(text) && !isSettled ? filtered(text, 'as_value | tojson') : text;
}

/** Text is never run as code, and any text is true. So text that was meant as a condition is refused. */
function asCondition(text: string): string | undefined {
  if (isWholeExpression(text)) return undefined;
  const spelled = toBoolean(text);
  if (spelled !== undefined) return String(spelled);
  if (isPlainText(text) && !readsContext(`{{ ${text} }}`)) return undefined;
  throw new LinkError('its value is text, which is always true; put all of the condition inside one {{ }}');
}

/** A name that a parameter gave is that of a step of the file which wrote it. */
function renameUndone(place: Value, meanings: Meanings): void {
  const name = textOf(place);
  let writer = meanings;
  while (writer.caller && writer.copy.root.source !== (place.setAt ?? place).source) writer = writer.caller;
  try {
    if (name) place.scalar = findStep(writer.copy, [name]).key;
  } catch (error) {
    if (!(error instanceof LinkError)) throw error;
    place.refuse(error.message);
  }
}

function put(place: Value, data: unknown, meanings: Meanings): void {
  if (data === place.scalar) return;
  const inner = (key: string | number, each: unknown): Value => {
    const value = Object.assign(new Value(place.source, place, key), { start: place.start, setAt: place.setAt });
    meanings.size.add('values', 1, place);
    put(value, each, meanings);
    return value;
  };
  // Offsets in the text no longer lead to the file.
  place.end = null;
  place.scalar = Array.isArray(data) || isRecord(data) ? undefined : data;
  if (typeof data === 'string') meanings.size.add('characters', data.length, place);
  else if (Array.isArray(data)) place.items = data.map((each, index) => inner(index, each));
  else if (isRecord(data)) place.fields = new Map(Object.entries(data).map(([key, each]) => [key, inner(key, each)]));
}
