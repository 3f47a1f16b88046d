// Where in a file a template stands, and so what it may read.
import { suggest } from '../../base/nearest.js';
import {
  compileCondition,
  compileExpression,
  compileTemplate,
  TemplateSyntaxError,
  isBraced,
} from '../template/index.js';
import type { Expression, Reference, RenderOptions, Template, Variables } from '../template/types.js';
import type { Value } from '../../base/yaml/index.js';
import { toBoolean } from '../../base/yaml/scalars.js';
import type { WrittenSetting } from '../request/credentials.js';
import { overReferences } from '../reads.js';
import type { Expansions } from '../shared/expand.js';
import type { Enclosing, StepNames } from '../step-names.js';
import type { Entry, LoadOptions, Loop } from '../types.js';
import { CONTEXT_VARIABLES, scopeOf, YIELDING_VARIABLES } from '../variable-names.js';
import { refuseMisread } from './misread-expressions.js';
import { edited } from '../template/sources.js';
import { type Role, TEXT_MAPS, typingEdits } from '../template/typed-operands.js';
import { isRecord, own } from '../../base/values.js';

/** What is gathered while one file is compiled. */
export interface Compilation {
  options: LoadOptions;
  vars: Record<string, unknown>;
  /** Null in the config, whose notifications serve any pipeline. */
  names: StepNames | null;
  places: Map<Entry, Value>;
  expansions: Expansions;
  /** Each `${VAR}`, and whether every use of it has a default. */
  variables: Map<string, boolean>;
  settings: WrittenSetting[];
  templates: string[];
  onAborts: Value[];
  isPastApproval: boolean;
}

export interface CompileScope {
  file: Compilation;
  /** The variables in scope here, besides the built-in ones and `vars`. */
  locals: readonly string[];
  /** Those of them that are items whose text is read as what it spells. */
  spelledItems: readonly string[];
  within: readonly Enclosing[];
  /** The default of the gates here, if a group around them sets one. */
  threshold: number | null;
}

export function topScope(
  options: LoadOptions,
  vars: Record<string, unknown>,
  names: StepNames | null,
  expansions: Expansions = new Map(),
): CompileScope {
  const file = {
    options,
    vars,
    names,
    places: new Map(),
    expansions,
    variables: new Map(),
    settings: [],
    templates: [],
    onAborts: [],
    isPastApproval: false,
  };
  return { file, locals: [], spelledItems: [], within: [], threshold: null };
}

export function withLocals(scope: CompileScope, locals: readonly string[]): CompileScope {
  return { ...scope, locals: [...scope.locals, ...locals] };
}

/** An item that is taken from the alerts alone is a label or the like, and so stays text: shard "0" is not false. */
export function withItem(scope: CompileScope, { as, over }: Pick<Loop, 'as' | 'over'>): CompileScope {
  const read = overReferences(over);
  const isAlertText = ({ path }: Reference): boolean =>
    path[0] === 'alerts' || path.some((key) => TEXT_MAPS.includes(key));
  const staysText = read.some(isAlertText) && !read.some((each) => !isAlertText(each) && isOutput(each, scope));
  const others = scope.spelledItems.filter((name) => name !== as);
  return { ...withLocals(scope, [as]), spelledItems: staysText ? others : [...others, as] };
}

/** Like `expressionAt`, it gives a harmless stand-in once it has reported a problem. */
export function templateAt(place: Value, source: string, scope: CompileScope): Template {
  const written = compileAt(place, source, scope, compileTemplate) ?? compileTemplate('');
  scope.file.templates.push(written.source);
  const changed = typedSource(written, false, 'value', scope);
  if (changed === null) return written;
  // It keeps the changed source, from which an approval's preview is made.
  const typed = compileTemplate(changed);
  return { ...typed, render: failingAs(written.render, typed.render), parts: failingAs(written.parts, typed.parts) };
}

export function optionalTemplateAt(place: Value, source: string | undefined, scope: CompileScope): Template | null {
  return source === undefined ? null : templateAt(place, source, scope);
}

export function conditionAt(place: Value, source: string, scope: CompileScope): Expression {
  return expressionAt(place, source, scope, 'condition');
}

/** Its source with text read as what it spells wherever it is tested, or null if that changes nothing. */
function typedSource(
  { source, references }: Template | Expression,
  isBare: boolean,
  role: Role,
  scope: CompileScope,
): string | null {
  const spelled = references
    .filter((reference) => spellsBoolean(reference, scope) || isOutput(reference, scope))
    .map(({ offset }) => offset);
  const edits = spelled.length > 0 ? typingEdits(source, isBare, role, (at) => spelled.includes(at)) : [];
  return edits.length > 0 ? edited(source, edits) : null;
}

type Run<T> = (variables: Variables, options?: RenderOptions) => T;

/** Where it fails as written too, that error quotes only what the author wrote. */
function failingAs<T>(written: Run<T>, typed: Run<T>): Run<T> {
  return (variables, options) => {
    try {
      return typed(variables, options);
    } catch (error) {
      written(variables, options);
      throw error;
    }
  };
}

const OUTPUTS = ['steps', 'previous_output', 'output', 'response'];

/** A field of a step's output, an item or a field of one. A model may well write its false as "false". */
function isOutput({ path }: Reference, { locals, spelledItems }: CompileScope): boolean {
  if (path.length === 1 && spelledItems.includes(path[0] ?? '')) return true;
  // The path of `output.get('safe')` or `steps[name].safe` ends before the field.
  const isField = [...OUTPUTS, ...(path.length > 1 ? locals : [])].includes(path[0] ?? '');
  return isField && !TEXT_MAPS.includes(path.at(-2) ?? '');
}

/** YAML reads the `no` of `vars: { auto: no }` as text, which a condition would take for true. */
function spellsBoolean({ path }: Reference, { file, locals }: CompileScope): boolean {
  const value = path.reduce<unknown>((holder, key) => (isRecord(holder) ? own(holder, key) : undefined), file.vars);
  return !locals.includes(path[0] ?? '') && typeof value === 'string' && toBoolean(value) !== undefined;
}

export function expressionAt(place: Value, source: string, scope: CompileScope, role: Role = 'value'): Expression {
  const compile = role === 'condition' ? compileCondition : compileExpression;
  // `when: no` means false, and must not be read as a variable called `no`.
  const spelled = String(toBoolean(source) ?? source);
  const written = source && compileAt(place, spelled, scope, compile);
  if (!written) return compileExpression('false');
  if (!scope.file.options.isStored) refuseMisread(place, spelled, role === 'condition');
  const changed = typedSource(written, !isBraced(written.source), role, scope);
  if (changed === null) return written;
  const { test, evaluate } = compile(changed);
  return { ...written, test: failingAs(written.test, test), evaluate: failingAs(written.evaluate, evaluate) };
}

/** The first thing that it reads which is not one of `vars`, and so is not known at load. */
export function firstRuntimeReference(
  { references }: Template | Expression,
  { file, locals }: CompileScope,
): Reference | undefined {
  return references.find(({ path: [name = ''] }) => !Object.hasOwn(file.vars, name) || locals.includes(name));
}

export function compileAt<T extends Template | Expression>(
  place: Value,
  source: string,
  scope: CompileScope,
  compile: (source: string) => T,
): T | null {
  try {
    const compiled = compile(source);
    checkReferences(compiled, place, scope);
    return compiled;
  } catch (error) {
    if (!(error instanceof TemplateSyntaxError)) throw error;
    place.refuse(error.message, error.offset);
    return null;
  }
}

const HYPHENATED = /\w+\.(\w+(?:-[A-Za-z_]\w*)+)/y;
const GIVEN_VARIABLES = [...CONTEXT_VARIABLES, ...YIELDING_VARIABLES];

function checkReferences({ source, references }: Template | Expression, place: Value, scope: CompileScope): void {
  const { vars, names } = scope.file;
  let checkedUpTo = 0;
  for (const { path, offset } of references) {
    if (offset < checkedUpTo) continue;
    const [name = '', key] = path;
    const report = (message: string): void => place.report(message, offset);
    HYPHENATED.lastIndex = offset;
    const hyphenated = HYPHENATED.exec(source)?.[1];
    const isSteps = name === 'steps' || name === 'step_statuses';
    if (hyphenated && (isSteps ? names?.has(hyphenated) : TEXT_MAPS.includes(name))) {
      report(`a template reads "-" as minus; write ${name}['${hyphenated}']`);
      checkedUpTo = HYPHENATED.lastIndex;
    } else if (isSteps) {
      if (key !== undefined) names?.refer(key, scope.within, report);
    } else if (!GIVEN_VARIABLES.includes(name) && !scope.locals.includes(name) && !Object.hasOwn(vars, name)) {
      report(`unknown variable "${name}"${hintFor(name, scope)}`);
    }
  }
}

function hintFor(name: string, { file, locals }: CompileScope): string {
  const where = scopeOf(name);
  if (where) return `; it exists only in ${where}`;
  if (name === 'item' && !locals.some((local) => local.endsWith('_total')))
    return '; it exists only in a fan_out or loop';
  if (name === 'vars') return '; each of `vars` is read by its own name';
  if (file.names?.has(name)) return `; did you mean "steps.${name}"?`;
  return suggest(name, [...locals, ...Object.keys(file.vars), ...GIVEN_VARIABLES]);
}
