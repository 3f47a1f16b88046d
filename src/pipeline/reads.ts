// Which values say what a side effect or an approval is about.
import { groupBy } from '../base/values.js';
import type { Reference } from './template/types.js';
import { levelsAround } from './following.js';
import { keptPreviousOf, nameKey } from './step-names.js';
import type { Entry, Over, Pipeline, Step } from './types.js';
import { allEntries } from './walk.js';

/** What its prompt and its request read. */
export function requestReferences({ prompt, config }: Pick<Step, 'prompt' | 'config'>): Reference[] {
  return [...(prompt?.references ?? []), ...config.references];
}

export function overReferences(over: Over): Reference[] {
  if (over.form === 'list') return over.items.references;
  return (over.form === 'expression' ? over.expression : over.template).references;
}

/** What the entry itself reads as it begins or when it is answered, without the entries that it holds. */
export function entryReferences(entry: Entry): Reference[] {
  const read: ({ references: readonly Reference[] } | null | undefined)[] = [entry.when?.expression];
  if (entry.kind === 'step' || entry.kind === 'approval') read.push(entry.prompt, entry.config);
  if (entry.kind === 'step')
    read.push(entry.expect, entry.guardrail.expect, entry.verifier?.config, entry.verifier?.expect);
  if (entry.kind === 'if') read.push(entry.condition.expression);
  if (entry.kind === 'route') read.push(entry.on.expression);
  if (entry.kind === 'end') read.push(entry.reason);
  if (entry.kind === 'fan_out' || entry.kind === 'loop') read.push({ references: overReferences(entry.over) });
  return read.flatMap((each) => each?.references ?? []);
}

export function overSource(over: Over): string {
  if (over.form === 'list') return '';
  return (over.form === 'expression' ? over.expression : over.template).source;
}

/**
 * The paths that a side effect reads, with those of each `http` or `tool` step whose answer it reads: an action on a pod's
 * owner is about the pod. An agent's prompt does not count, since the agent may answer with anything.
 */
export function subjectPaths(step: Step, pipeline: Pick<Pipeline, 'steps'>): string[][] {
  const { while_firing, target } = step.safeguards;
  if (while_firing !== null) return while_firing ? while_firing.references.map(({ path }) => path) : [];
  const paths = [...(target?.references ?? []), ...conditionsOf(step, pipeline)].map(({ path }) => path);
  const readers = new Set([step]);
  for (const reader of readers) {
    for (const { path } of requestReferences(reader)) {
      paths.push(path);
      const source = sourceOf(path, reader, pipeline.steps);
      if (source?.kind === 'step' && (source.executor === 'http' || source.tool)) readers.add(source);
    }
  }
  return paths;
}

/** What the conditions around the step read, as in `if labels.service == 'db'`, up to its own item's boundary. */
function conditionsOf(step: Step, pipeline: Pick<Pipeline, 'steps'>): Reference[] {
  const references: Reference[] = [];
  for (const { holder, owner } of levelsAround(step, pipeline.steps)) {
    const choice = holder.kind === 'if' ? holder.condition : holder.kind === 'route' ? holder.on : null;
    for (const condition of [holder.when, choice]) references.push(...(condition?.expression.references ?? []));
    if (owner?.kind === 'fan_out' || owner?.kind === 'loop') break;
  }
  return references.filter(({ path: [root] }) => root !== 'steps' && root !== 'previous_output');
}

interface Outline {
  entries: Entry[];
  byName: Map<string, Entry[]>;
  byKeptName: Map<string, Entry[]>;
}

/** By a pipeline's steps, since `check` and an approval ask about each of many side effects. */
const outlines = new WeakMap<Entry[], Outline>();

function outlineOf(steps: Entry[]): Outline {
  let outline = outlines.get(steps);
  if (!outline) {
    const entries = [...allEntries(steps)];
    const byName = groupBy(entries, ({ name }) => nameKey(name));
    outline = { entries, byName, byKeptName: groupBy(entries, (entry) => nameKey(keptPreviousOf(entry))) };
    outlines.set(steps, outline);
  }
  return outline;
}

/** The entry whose output a path reads. */
export function sourceOf([root, name]: string[], reader: Entry, steps: Entry[]): Entry | undefined {
  const { entries, byName, byKeptName } = outlineOf(steps);
  const before = (entry: Entry): Entry | undefined => entries.slice(0, entries.indexOf(entry)).findLast(givesOutput);
  if (root === 'previous_output') return before(reader);
  if (root !== 'steps' || !name) return undefined;
  const [named] = byName.get(nameKey(name)) ?? [];
  if (named) return named.kind === 'use' ? [...allEntries(named.steps)].findLast(givesOutput) : named;
  const [keeper] = byKeptName.get(nameKey(name)) ?? [];
  return keeper && before(keeper);
}

const givesOutput = ({ kind }: Entry): boolean => kind !== 'approval' && kind !== 'use';
