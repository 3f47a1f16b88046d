// Writes out a pipeline's shared steps, before it is compiled.
import { collectProblems, type Problem, type Value } from '../../base/yaml/index.js';
import { pipelineTextKind, refuseUnrendered } from '../compile/literals.js';
import { WORK_KEYS } from '../schema.js';
import { KEPT_PREVIOUS } from '../step-names.js';
import type { SharedText } from '../types.js';
import { RENAMED, SCOPED_VARIABLES } from '../variable-names.js';
import { Copier, type UsedCopy } from './copies.js';
import type { SharedFiles } from './files.js';
import { fillKeys } from './fill.js';
import { textOf, type WrittenEntry } from './layout.js';
import type { Meanings } from './link.js';
import { bindParams } from './params.js';

/** What the compiler takes in place of one `use`. */
interface Expansion {
  name: string;
  file: string;
  /** The copy of the shared file, with its parameters filled in. */
  root: Value;
  keepsPrevious: boolean;
  unpassed: string[];
}

export type Expansions = Map<Value, Expansion>;

/** Rewrites the templates in `root` too, where they read shared steps. Throws a `LoadError` if a `use` has a problem. */
export function expandUses(
  root: Value,
  vars: Record<string, unknown>,
  files: SharedFiles,
): { expansions: Expansions; shared: SharedText[] } {
  const expansions: Expansions = new Map();
  const before = root.source.problemCount;
  const copier = new Copier(files);
  const copy = copier.outline(root);
  if (copy.uses.size > 0) {
    const meanings = { copy, params: new Map(), locals: new Map(), outerLocals: [], vars, size: copier.size };
    fillEntries(copy.entries, meanings, expansions);
    const notifications = [...(root.at('notifications').fields?.values() ?? [])].flatMap((entry) => entry.list());
    for (const { fields } of notifications) if (fields) fillKeys(fields, meanings);
  }
  // What the compiler would find after that only follows from it.
  if (root.source.problemCount > before) root.source.throwIfAnyProblem();
  return { expansions, shared: [...copier.used].map(({ name, text }) => ({ name, text })) };
}

/** Of the files that no pipeline has used, what is wrong whatever their parameters would be. */
export function checkUnused(files: SharedFiles): Problem[] {
  const problems: Problem[] = [];
  for (const name of collectProblems(problems, () => files.unopened()) ?? []) {
    const file = files.unopened().includes(name) ? files.open(name) : [];
    if (Array.isArray(file)) problems.push(...file);
    else if (typeof file !== 'string') {
      collectProblems(problems, () => {
        new Copier(files).outline(file.root, '', [name]);
        file.root.source.throwIfAnyProblem();
      });
    }
  }
  return problems;
}

/** These say what things are called, which no parameter changes. */
const NAMING_KEYS = ['name', 'as', 'use', 'with'];

function fillEntries(entries: readonly WrittenEntry[], meanings: Meanings, expansions: Expansions): void {
  for (const entry of entries) {
    const inner = insideOf(entry, meanings);
    const keys = [...entry.keys].filter(([key]) => !NAMING_KEYS.includes(key));
    const isInner = (key: string): boolean => key === 'until' || WORK_KEYS.includes(key);
    fillKeys(new Map(keys.filter(([key]) => !isInner(key))), meanings);
    fillKeys(new Map(keys.filter(([key]) => isInner(key))), inner);
    fillEntries(entry.inner, inner, expansions);
    const used = meanings.copy.uses.get(entry);
    if (used) fillUse(entry.place, used, meanings, expansions);
  }
}

function insideOf({ kind, keys, place }: WrittenEntry, meanings: Meanings): Meanings {
  if (kind !== 'fan_out' && kind !== 'loop' && kind !== 'repeat') return meanings;
  const locals = new Map(meanings.locals);
  for (const name of SCOPED_VARIABLES[`a ${kind}`]) locals.set(name, name);
  if (kind === 'repeat') return { ...meanings, locals };

  const written = textOf(keys.get('as')) ?? 'item';
  const { params, outerLocals } = meanings;
  // A parameter that reads the caller's variable of this name must still reach it.
  const hides = [...params.values()].some(({ reads }) => reads.has(written));
  const name = hides ? `${written}${RENAMED}${outerLocals.length + locals.size}` : written;
  if (hides) {
    const as = keys.get('as') ?? place.at(kind, 'as');
    as.scalar = name;
    as.parent?.fields?.set('as', as);
  }
  return { ...meanings, locals: locals.set(written, name) };
}

function fillUse(use: Value, copy: UsedCopy, caller: Meanings, expansions: Expansions): void {
  const isCallers = (name: string): boolean =>
    caller.locals.has(name) || caller.params.has(name) || (!caller.caller && Object.hasOwn(caller.vars, name));
  const declared = [...(copy.root.at('params').fields?.keys() ?? [])];
  const unpassed = declared.filter((name) => isCallers(name) && !use.at('with', name).isWritten);
  const expansion = { name: copy.name, file: copy.file.name, root: copy.root, keepsPrevious: false, unpassed };
  expansions.set(use, expansion);
  const keepPrevious = (): string => {
    expansion.keepsPrevious = true;
    return copy.prefix + KEPT_PREVIOUS;
  };
  const outerLocals = [...caller.outerLocals, ...caller.locals.values()];
  const inside: Meanings = { ...caller, caller, copy, locals: new Map(), outerLocals };
  const params = bindParams(use, copy, { ...caller, keepPrevious }, { ...inside, keepPrevious });
  if (!params) return;
  fillEntries(copy.entries, { ...inside, params }, expansions);
  refuseUnrendered(copy.root.at('steps'), pipelineTextKind);
}
