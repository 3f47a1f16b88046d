// A provider refuses the whole request over one tool's schema. The tool's server checks the input itself, so a looser
// schema loses nothing, and what is taken out of it is told to the model in words.
import { isRecord, mapValues, own, toList } from '../../../base/values.js';
import { fieldsOf, listOf, textOf } from '../../remote/frame.js';
import type { Json } from './request.js';

const BRANCHES = ['anyOf', 'oneOf', 'allOf'];
const SCHEMA_MAPS = ['properties', '$defs', 'definitions'];
const HINTS = ['enum', 'const', 'format', 'pattern', 'default', 'minimum', 'maximum', 'minItems', 'maxItems'];
// References that each name the next twice would double the schema at every step.
const MOST_REFERENCES = 200;
// llama.cpp spells a length out as that many rules of a grammar. At 2,000 it drops the grammar of every tool, unreported.
const LENGTHS = ['minLength', 'maxLength', 'minItems', 'maxItems'];
const LONGEST_SPELLED_OUT = 100;

/** What every provider takes: an object at the top with no alternatives, and arrays that say what they hold. */
export function portableSchema(schema: Json): Json {
  const { enum: _enum, not: _not, $schema: _schema, ...top } = asOneObject(schema, resolverOf(schema));
  return mended({ ...top, type: 'object' });
}

/** The little that Gemini takes, as do servers that turn a schema into a grammar. */
export function plainSchema(schema: Json): Json {
  return plain(portableSchema(schema), resolverOf(schema), []);
}

type Resolve = (schema: Json) => Json;

/** Replaces a local `$ref` with what it names. */
function resolverOf(root: Json): Resolve {
  let left = MOST_REFERENCES;
  return function resolve({ $ref, ...rest }): Json {
    if (typeof $ref !== 'string' || !$ref.startsWith('#') || left-- <= 0) return rest;
    const steps = $ref
      .split('/')
      .slice(1)
      .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
    const named = steps.reduce<unknown>((part, step) => own(Object(part) as Json, step), root);
    return { ...resolve(fieldsOf(named)), ...rest };
  };
}

function asOneObject(schema: Json, resolve: Resolve): Json {
  const { anyOf, oneOf, allOf, ...rest } = resolve(schema);
  const flat = (branches: unknown): Json[] => listOf(branches).map((each) => asOneObject(fieldsOf(each), resolve));
  const [all, choices] = [[rest, ...flat(allOf)], flat(anyOf ?? oneOf)];
  const needs = choices.map(({ required }) => listOf(required));
  const always = needs[0]?.filter((name) => needs.every((names) => names.includes(name))) ?? [];
  const required = [...new Set([...all.flatMap((part) => listOf(part.required)), ...always])];

  const forms = new Map<string, Map<string, unknown>>();
  for (const [name, form] of [...all, ...choices].flatMap((part) => Object.entries(fieldsOf(part.properties)))) {
    forms.set(name, (forms.get(name) ?? new Map<string, unknown>()).set(JSON.stringify(form), form));
  }
  const properties = mapValues(Object.fromEntries(forms), (each) =>
    each.size > 1 ? { anyOf: [...each.values()] } : [...each.values()][0],
  );
  const hint =
    needs.some((names) => names.length > always.length) && `Give one of these sets: ${JSON.stringify(needs)}`;
  return described({ ...rest, properties, required: required.length > 0 ? required : undefined }, hint);
}

function described(schema: Json, hint: string | false): Json {
  return hint ? { ...schema, description: `${textOf(schema.description)} ${hint}`.trim() } : schema;
}

/** Without the forms of older drafts, which Anthropic refuses, and with the `items` that OpenAI demands. */
function mended(given: Json): Json {
  const inner = (value: unknown): unknown => (isRecord(value) ? mended(value) : value);
  const long = Object.entries(given).filter(
    ([key, size]) => LENGTHS.includes(key) && Number(size) > LONGEST_SPELLED_OUT,
  );
  const inWords = Object.fromEntries(long);
  const schema = mapValues(described(given, long.length > 0 && JSON.stringify(inWords)), (value, key) => {
    if (Object.hasOwn(inWords, key)) return undefined;
    if (SCHEMA_MAPS.includes(key)) return mapValues(fieldsOf(value), inner);
    if (BRANCHES.includes(key)) return listOf(value).map(inner);
    if (key === 'items') return inner(Array.isArray(value) ? { anyOf: value } : value);
    if (key === 'additionalProperties') return inner(value);
    return /^(required|exclusiveM..imum)$/.test(key) && typeof value === 'boolean' ? undefined : value;
  });
  return toList(schema.type).includes('array') ? { ...schema, items: schema.items ?? {} } : schema;
}

/** `within`: the references that led here. One that leads to itself ends as any object. */
function plain(given: Json, resolve: Resolve, within: unknown[]): Json {
  if (given.$ref && within.includes(given.$ref)) return { type: 'object' };
  const inner = (value: unknown): Json => plain(fieldsOf(value), resolve, [...within, given.$ref]);
  const { anyOf, oneOf, allOf, ...schema } = resolve(given);
  if (allOf) {
    const parts = listOf(allOf).map(inner);
    const isObject = parts.some(({ properties }) => properties);
    return inner(isObject ? asOneObject({ ...schema, allOf: parts }, resolve) : { ...parts[0], ...schema });
  }
  const forms =
    anyOf ?? oneOf ?? (Array.isArray(schema.type) ? schema.type.map((type: unknown) => ({ type })) : undefined);
  if (forms) {
    // Gemini takes nothing beside `anyOf`, so each form gets what they share.
    const each = listOf(forms)
      .map(fieldsOf)
      .filter(({ type }) => type !== 'null')
      .map((form) => inner({ ...schema, type: Array.isArray(schema.type) ? undefined : schema.type, ...form }));
    return each.length > 1 ? { anyOf: each } : (each[0] ?? { type: 'string' });
  }

  const values = listOf(schema.enum ?? ('const' in schema ? [schema.const] : []));
  const type = textOf(schema.type) || typeOf(schema, values[0]);
  const isEnum = type === 'string' && values.length > 0 && values.every((value) => textOf(value));
  const hints = Object.entries(schema).filter(([key]) => HINTS.includes(key) && !(isEnum && /enum|const/.test(key)));
  const properties = type === 'object' ? mapValues(fieldsOf(schema.properties), inner) : undefined;
  const required = listOf(schema.required).filter((name) => own(properties ?? {}, textOf(name)));
  return described(
    {
      type,
      description: schema.description,
      enum: isEnum ? values : undefined,
      properties,
      required: required.length > 0 ? required : undefined,
      items: type === 'array' ? inner(Array.isArray(schema.items) ? { anyOf: schema.items } : schema.items) : undefined,
    },
    hints.length > 0 && JSON.stringify(Object.fromEntries(hints)),
  );
}

function typeOf({ properties, items }: Json, example: unknown): string {
  if (properties) return 'object';
  if (items) return 'array';
  return typeof example === 'number' || typeof example === 'boolean' ? typeof example : 'string';
}
