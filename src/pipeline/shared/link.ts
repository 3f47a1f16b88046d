// Rewrites one template so that it means in the pipeline what it meant in its own file. After that, every check
// at load and every safeguard of a run sees an ordinary template.
import { suggest } from '../../base/nearest.js';
import { isRecord, mapStrings } from '../../base/values.js';
import type { Value } from '../../base/yaml/index.js';
import { hasTemplate } from '../request/config-template.js';
import { TemplateSyntaxError, isBraced } from '../template/index.js';
import { type Edit, edited, pastBindings, quoted, type Reading, scan } from '../template/sources.js';
import { type Role, typingEdits } from '../template/typed-operands.js';
import { nameKey } from '../step-names.js';
import { CONTEXT_VARIABLES, scopeOf, YIELDING_VARIABLES } from '../variable-names.js';
import { type Argument, asExpression, asPrinted, mayBeMistyped } from './argument.js';
import type { Copy } from './copies.js';
import { LinkError } from './errors.js';
import type { Size } from './size.js';
import { findStep } from './step-paths.js';

/** What names mean at one point of one file. */
export interface Meanings {
  copy: Copy;
  /** Those at the `use` of this file. */
  caller?: Meanings;
  params: ReadonlyMap<string, Argument>;
  /** This file's own items and indexes here, each with its name in the run. */
  locals: ReadonlyMap<string, string>;
  /** The names that the files around it have bound. */
  outerLocals: readonly string[];
  vars: Record<string, unknown>;
  size: Size;
  /** In a parameter's value: gives the step under which the `use` keeps `previous_output` as it found it. */
  keepPrevious?: () => string;
}

export type Form = 'text' | 'url' | 'expression';

export interface Linked {
  source: string;
  /** The parameters that it read. */
  params: Argument[];
  /** Its value, if it is one parameter and nothing else. */
  whole?: Pick<Argument, 'data' | 'spelling' | 'isText'>;
}

/** How a key reads its text. If it `takesData`, a `whole` is all that it needs, and is not printed. */
interface Reader {
  form: Form;
  role: Role;
  takesData: boolean;
}

/** Null once it has reported a problem. */
export function link(
  place: Value,
  source: string,
  { form, role, takesData }: Reader,
  meanings: Meanings,
): Linked | null {
  let offset = 0;
  try {
    const isBare = form === 'expression' && !isBraced(source);
    const { readings, words, assigned } = scan(source, isBare);
    const taken = assigned.find(({ value }) => meanings.params.has(value) || isRenamed(value, meanings));
    if (taken) throw new TemplateSyntaxError(`"${taken.value}" cannot be set here; choose another name`, taken.colno);

    const linked: Linked = { source, params: [] };
    // For each parameter that is read, by its offset.
    const mayBeText = new Map<number, boolean>();
    const edits = readings.flatMap((reading) => {
      offset = reading.offset;
      const param = paramOf(reading, meanings);
      if (!param) return renamed(reading, meanings) ?? [];
      linked.params.push(param);
      const { data, length } = valueAt(param, reading, source.includes('{%') ? words : new Set());
      mayBeText.set(offset, mayBeMistyped(data));
      const tag = length === reading.ends.length ? reading.tag : null;
      const spelling = length === 1 ? param.spelling : null;
      if (tag && (isBare || source.trim().length === tag.end - tag.start)) {
        linked.whole = { data, spelling, isText: param.isText };
        if (takesData) return [];
      }
      // As it was written, since a version such as 1.10 is not 1.1.
      const printed = typeof data === 'number' ? (spelling ?? data) : data;
      const edit =
        tag && form !== 'expression'
          ? { ...tag, text: keepingTrims(source.slice(tag.start, tag.end), asPrinted(printed, form === 'url')) }
          : replacing(reading, length, asExpression(data));
      meanings.size.add('characters', edit.text.length, place);
      return edit;
    });
    const isWanted = (at: number, isMadeText: boolean): boolean =>
      mayBeText.has(at) && (isMadeText || !!mayBeText.get(at));
    if (mayBeText.size > 0) edits.push(...typingEdits(source, isBare, role, isWanted));
    return { ...linked, source: edited(source, edits) };
  } catch (error) {
    if (error instanceof TemplateSyntaxError) place.refuse(error.message, error.offset);
    else if (error instanceof LinkError) place.refuse(error.message, offset);
    else throw error;
    return null;
  }
}

const isRenamed = (name: string, { locals }: Meanings): boolean => (locals.get(name) ?? name) !== name;

function paramOf({ path: [name = ''] }: Reading, { params, locals }: Meanings): Argument | undefined {
  const param = locals.has(name) ? undefined : params.get(name);
  const hidden = [...(param?.reads ?? [])].find((each) => locals.get(each) === each);
  if (hidden) throw new LinkError(`"${name}" reads ${hidden}, which here would be this file's own`);
  return param;
}

/** As far down the reading's path as the value is written out. */
function valueAt(
  param: Argument,
  { path, ends }: Reading,
  bound: ReadonlySet<string>,
): { data: unknown; length: number } {
  let { data } = param;
  let length = 1;
  for (const key of path.slice(1, ends.length)) {
    if (!isRecord(data) || !Object.hasOwn(data, key)) break;
    data = data[key];
    length++;
  }
  const isHidden = [...param.reads].some((name) => bound.has(name));
  return {
    length,
    data: isHidden ? mapStrings(data, (text) => (hasTemplate(text) ? pastBindings(text, bound) : text)) : data,
  };
}

function replacing({ offset, ends }: Reading, length: number, text: string): Edit {
  return { start: offset, end: ends[length - 1] ?? offset, text };
}

/** The `-` of `{{- x -}}` trims the text around it, and so does that of a comment. */
function keepingTrims(tag: string, text: string): string {
  return `${tag.startsWith('{{-') ? '{#- #}' : ''}${text}${tag.endsWith('-}}') ? '{# -#}' : ''}`;
}

function renamed(reading: Reading, meanings: Meanings): Edit | undefined {
  const { copy, locals, keepPrevious } = meanings;
  const [name = '', ...keys] = reading.path.slice(0, reading.ends.length);
  const local = locals.get(name);
  if (local) return local === name ? undefined : replacing(reading, 1, local);
  if (name === 'previous_output' && keepPrevious) return replacing(reading, 1, `steps[${quoted(keepPrevious())}]`);
  if (name !== 'steps' && name !== 'step_statuses') {
    if (copy.prefix) refuseForeign(name, meanings);
    return undefined;
  }
  if (keys.length === 0) {
    if (copy.prefix) throw new LinkError(`in a shared file, write out the step's name, as in ${name}.triage`);
    return undefined;
  }
  const { key, length } = findStep(copy, keys);
  return nameKey(key) === nameKey(keys[0] ?? '')
    ? undefined
    : replacing(reading, length + 1, `${name}[${quoted(key)}]`);
}

/** A shared file reads nothing of its caller's by name, so a forgotten parameter cannot pick up one team's variable. */
function refuseForeign(name: string, { params, locals, outerLocals, vars }: Meanings): void {
  const isCallers = Object.hasOwn(vars, name) || outerLocals.includes(name);
  if (isCallers && YIELDING_VARIABLES.includes(name)) {
    throw new LinkError(`the caller's own "${name}" hides the built-in one that is read here; rename the caller's`);
  }
  if (isCallers) throw new LinkError(`"${name}" is the caller's; list it under \`params\`, and pass it in \`with\``);
  if (CONTEXT_VARIABLES.includes(name) || YIELDING_VARIABLES.includes(name) || scopeOf(name)) return;
  const hint = suggest(name, [...params.keys(), ...locals.keys(), ...CONTEXT_VARIABLES]);
  throw new LinkError(
    `unknown variable "${name}"${hint || "; list it under `params`, or write - in a name as ['a-b']"}`,
  );
}
