import { toList } from '../base/values.js';
import type { Entry, Gate, Pipeline, Target, ToolUse } from './types.js';

/** One list of entries inside another entry. */
interface Arm {
  /** `then`, `else`, a route's case or `default`; empty for a branch or a body. */
  label: string;
  entries: Entry[];
}

/** A `parallel` has an arm for each branch. The one step of a `fan_out` bears the group's name. */
export function childrenOf(entry: Entry): Arm[] {
  switch (entry.kind) {
    case 'parallel':
      return entry.steps.map((branch) => ({ label: '', entries: [branch] }));
    case 'fan_out':
      return [{ label: '', entries: toList(entry.branch) }];
    case 'loop':
    case 'repeat':
    case 'use':
      return [{ label: '', entries: entry.steps }];
    case 'if':
      return [
        { label: 'then', entries: entry.then },
        { label: 'else', entries: entry.else },
      ];
    case 'route': {
      const cases = [...entry.cases].map(([label, entries]) => ({ label, entries }));
      return entry.default ? [...cases, { label: 'default', entries: entry.default }] : cases;
    }
    default:
      return [];
  }
}

/** Every entry at any depth, each before what it holds. */
export function* allEntries(entries: readonly Entry[]): Generator<Entry> {
  for (const entry of entries) {
    yield entry;
    for (const arm of childrenOf(entry)) yield* allEntries(arm.entries);
  }
}

export function holdsApproval(entry: Entry): boolean {
  return entry.kind === 'approval' || childrenOf(entry).some((arm) => arm.entries.some(holdsApproval));
}

export function holdsSideEffect(entry: Entry): boolean {
  return [...allEntries([entry])].some((each) => each.kind === 'step' && each.side_effect);
}

/** Each step, and after it its verifier. */
function allTargets(entries: readonly Entry[]): Target[] {
  return [...allEntries(entries)].flatMap((entry) =>
    entry.kind === 'step' ? [entry, entry.verifier ?? []].flat() : [],
  );
}

export function executorsOf(entries: readonly Entry[]): Set<string> {
  return new Set(allTargets(entries).map(({ executor }) => executor));
}

export function toolsUsed(entries: readonly Entry[]): ToolUse[] {
  return allTargets(entries).flatMap(({ tool }) => tool ?? []);
}

export function targetsOf({ steps }: Pipeline, executor: string): Target[] {
  return allTargets(steps).filter((target) => target.executor === executor);
}

type PrecisionGate = Extract<Entry, { gate: unknown }> & { gate: Gate & { min_precision: number } };

/** The steps and groups that have a `min_precision`. */
export function precisionGates(entries: readonly Entry[]): PrecisionGate[] {
  const hasOne = (entry: Entry): entry is PrecisionGate => 'gate' in entry && !!entry.gate?.min_precision;
  return [...allEntries(entries)].filter(hasOne);
}
