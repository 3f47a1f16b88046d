// Reads a value as its zod schema directs. Maps and lists are walked here and zod judges what they hold, so that
// one bad key does not hide the problems of the others, and a key named `__proto__`, which zod drops, is kept.
import { z } from 'zod';
import { nearest, suggest } from '../nearest.js';
import { coerce, explainIssue, isLostToComment, mustBe } from './scalars.js';
import { ODD_SPACE } from './syntax.js';
import type { Value } from './value.js';

type Schema = z.core.$ZodType;
type Definition = z.core.$ZodTypes['_zod']['def'];

/** A part that `read` passes over, because its caller picks the schema. */
export const unread = z.custom<undefined>();

/**
 * Problems go to the value's source. A part that has one comes back as its default or a blank,
 * which serves to look for further problems and for nothing else.
 */
export function read<S extends z.ZodType>(value: Value, schema: S): z.output<S> {
  return readOrBlank(value, schema) as z.output<S>;
}

const definitionOf = (schema: Schema): Definition => (schema as z.core.$ZodTypes)._zod.def;

function readOrBlank(value: Value, schema: Schema): unknown {
  const result = convert(value, schema);
  return result === undefined ? blank(schema) : result;
}

/** Undefined if the value was refused, or is unset and has no default. */
function convert(value: Value, schema: Schema): unknown {
  const def = definitionOf(schema);
  switch (def.type) {
    case 'optional':
    case 'nullable':
    case 'default':
    case 'prefault':
      if (!value.isSet && !(isLostToComment(value) && takesText(def.innerType))) return blank(schema);
      return convert(value, def.innerType) ?? blank(schema);
    case 'lazy':
      return convert(value, def.getter());
    case 'union':
      return convert(value, choose(value, def.options) ?? z.never());
    case 'pipe': {
      const input = convert(value, def.in);
      return input === undefined ? undefined : judge(value, def.out, input);
    }
    case 'custom':
      if (def.fn === unread.def.fn) return undefined;
      return judge(value, schema, value.plain());
    case 'unknown':
    case 'any':
    case 'transform':
      return judge(value, schema, value.plain());
    case 'object':
    case 'record':
    case 'array':
      return convertCollection(value, schema, def);
    default:
      if (value.isSet || def.type === 'null') return judge(value, schema, coerce(value, def.type));
      if (isLostToComment(value)) value.refuse('YAML reads an unquoted "#" as a comment; put the value in quotes');
      else value.refuseKey(value.isWritten ? 'has no value' : 'is required');
      return undefined;
  }
}

type Collection = Extract<Definition, { type: 'object' | 'record' | 'array' }>;

function convertCollection(value: Value, schema: Schema, def: Collection): unknown {
  // One value will do for a list, and a key with nothing under it is an empty map or list.
  const fits = def.type === 'array' ? !value.fields : value.fields !== null || !value.isSet;
  if (!value.isWritten || !fits) {
    value.refuse(value.isWritten ? mustBe(def.type) : 'is required');
    return undefined;
  }
  let result: unknown;
  if (def.type === 'object') result = convertObject(value, def);
  else if (def.type === 'array') {
    const items = isLostToComment(value) && takesText(def.element) ? [value] : value.list();
    result = items.map((item) => readOrBlank(item, def.element));
  } else {
    const fields = [...(value.fields ?? [])];
    for (const [key, field] of fields) judge(field, def.keyType, key);
    result = Object.fromEntries(fields.map(([key, field]) => [key, readOrBlank(field, def.valueType)]));
  }
  if (def.checks?.length) judge(value, checksOf(schema), result);
  return result;
}

function convertObject(value: Value, { shape, catchall }: z.core.$ZodObjectDef): unknown {
  const entries: [string, unknown][] = [];
  const misspelled = new Set<string | undefined>();
  for (const [key, field] of value.fields ?? []) {
    if (Object.hasOwn(shape, key) || isAnchorHolder(field)) continue;
    if (catchall && definitionOf(catchall).type !== 'never') entries.push([key, readOrBlank(field, catchall)]);
    else misspelled.add(refuseUnknownKey(field, Object.keys(shape)));
  }
  for (const [key, schema] of Object.entries(shape)) {
    const field = value.at(key);
    if (!field.isWritten && misspelled.has(key)) field.mute();
    const result = readOrBlank(field, schema);
    if (result !== undefined) entries.push([key, result]);
  }
  return Object.fromEntries(entries);
}

/** Top-level `x-` keys are ignored, so that a file can define its YAML anchors there. */
export function isAnchorHolder({ parent, key }: Value): boolean {
  return parent?.parent === null && String(key).startsWith('x-');
}

/** Returns the key that was probably meant. */
function refuseUnknownKey(field: Value, valid: string[]): string | undefined {
  const [key = '', glued] = String(field.key).split(/[:=]/, 2);
  if (String(field.key).includes('\u00A0')) field.source.report(field.keyStart, ODD_SPACE);
  else if (glued === undefined) field.refuseKey(`unknown key${suggest(key, valid)}`);
  // The rest of such a key is a value, and perhaps a secret.
  else field.source.report(field.keyStart, `write "${key}: " with a colon and a space before its value`);
  return nearest(key, valid);
}

function judge(value: Value, schema: Schema, input: unknown): unknown {
  const result = z.safeParse(schema, input, { error: (issue) => explainIssue(issue, value) });
  if (result.success) return result.data;
  for (const { path, message } of result.error.issues) value.at(...path).refuse(message);
  return undefined;
}

const ownChecks = new WeakMap<Schema, Schema>();

/** A collection's own rules, such as its least length, without those of what it holds. */
function checksOf(schema: Schema): Schema {
  const checks = ownChecks.get(schema) ?? z.any().check(...(schema._zod.def.checks as z.core.$ZodCheck<unknown>[]));
  ownChecks.set(schema, checks);
  return checks;
}

/** The option of a union that has the value's shape; among maps, the one that knows most of its keys. */
function choose(value: Value, options: readonly Schema[]): Schema | undefined {
  const fit = (option: Schema): number => {
    const def = definitionOf(option);
    if (def.type === 'array') return value.items ? 2 : 0;
    if (def.type === 'record') return value.fields ? 2 : 0;
    if (def.type !== 'object') {
      if (z.safeParse(option, value.plain()).success) return 3;
      return z.safeParse(option, coerce(value, def.type)).success ? 2 : Number(value.isScalar);
    }
    const known = Object.entries(def.shape).filter(([key, schema]) => {
      const field = value.at(key);
      return field.isWritten && (definitionOf(schema).type !== 'literal' || z.safeParse(schema, field.scalar).success);
    });
    return value.fields ? 2 + known.length : 0;
  };
  const fits = options.map(fit);
  return options[fits.indexOf(Math.max(...fits))];
}

function takesText(schema: Schema): boolean {
  const def = definitionOf(schema);
  return def.type === 'string' || (def.type === 'array' && takesText(def.element));
}

function blank(schema: Schema): unknown {
  const def = definitionOf(schema);
  switch (def.type) {
    case 'default':
      return def.defaultValue;
    case 'prefault':
      return z.parse(schema, undefined);
    case 'nullable':
      return null;
    case 'object':
      return Object.fromEntries(Object.entries(def.shape).map(([key, field]) => [key, blank(field)]));
    case 'union':
      return def.options[0] && blank(def.options[0]);
    case 'record':
      return {};
    case 'array':
      return [];
    case 'string':
      return '';
    default:
      return undefined;
  }
}
