// A run's flat list of steps as the tree that it was, with the threshold that each score was held to.
import { isBelow } from '../../../engine/gate.js';
import { itemName } from '../../../engine/item-name.js';
import type { StepResult } from '../../../engine/result.js';
import type { Entry, Gate } from '../../../pipeline/types.js';
import { allEntries } from '../../../pipeline/walk.js';

export interface Node {
  step: StepResult;
  /** Counts the earlier steps with the same path, which a `repeat` makes. */
  round: number;
  parent: Node | null;
  children: Node[];
  /** Its own gate's, or else that of the group which judges it. */
  threshold: number | null;
  isJudgedByGroup: boolean;
}

/** The one step of a `fan_out` bears the group's name, and has no gate. */
export function gatesOf(entries: readonly Entry[]): Map<string, Gate> {
  return new Map(
    [...allEntries(entries)].flatMap((entry) => ('gate' in entry && entry.gate ? [[entry.name, entry.gate]] : [])),
  );
}

/** Of the entry that it came from; null for an item of a `fan_out` or `loop`. */
export function entryName({ step, item }: StepResult): string | null {
  return item === undefined ? step.slice(step.lastIndexOf('/') + 1) : null;
}

function isGroup({ kind }: StepResult): boolean {
  return kind === 'parallel' || kind === 'fan_out';
}

/** Every node, each after what it holds. A step records its threshold only on reaching its gate; `gates` has the rest. */
export function buildTree(steps: readonly StepResult[], gates: ReadonlyMap<string, Gate>): Node[] {
  const orphans = new Map<string | null, Node[]>();
  const rounds = new Map<string, number>();
  return steps.map((step) => {
    const round = rounds.get(step.step) ?? 0;
    rounds.set(step.step, round + 1);
    const threshold = step.confidence_threshold ?? writtenThreshold(gates.get(entryName(step) ?? ''));
    const children = orphans.get(step.step) ?? [];
    orphans.delete(step.step);
    const node: Node = { step, round, parent: null, children, threshold, isJudgedByGroup: false };
    // The score that ended it from inside is held to the threshold that it fell below.
    const cause = children.find((child) => isWeak(child) && child.step.confidence === step.confidence);
    const hasOwnVerdict = step.confidence_threshold !== null || step.status === 'completed' || isWeak(node);
    if (cause && !hasOwnVerdict) node.threshold = cause.threshold;
    for (const child of children) {
      child.parent = node;
      if (isGroup(step) && child.threshold === null) Object.assign(child, { threshold, isJudgedByGroup: true });
    }
    const siblings = orphans.get(step.parent);
    if (siblings) siblings.push(node);
    else orphans.set(step.parent, [node]);
    return node;
  });
}

function writtenThreshold(gate: Gate | undefined): number | null {
  return gate && (gate.min_precision === null || gate.confidence_threshold > 0) ? gate.confidence_threshold : null;
}

export function isWeak({ step: { confidence, track_record }, threshold }: Node): boolean {
  if (track_record?.missing) return true;
  return confidence !== null && threshold !== null && isBelow(confidence, threshold);
}

export function hasProblem(node: Node): boolean {
  return isWeak(node) || ['failed', 'escalated', 'aborted'].includes(node.step.status);
}

/** The troubled first, then the unfinished, and within each the lowest scores. */
export function worstFirst(nodes: readonly Node[]): Node[] {
  const rank = (node: Node): number =>
    hasProblem(node) ? (node.step.confidence ?? -1) : node.step.finished_at ? 3 + (node.step.confidence ?? 2) : 2;
  return nodes.toSorted((a, b) => rank(a) - rank(b));
}

/** A branch goes by its item, which is usually the service. */
export function labelOf({ step }: Node): string {
  return entryName(step) ?? (itemName(step.item, 80) || step.step);
}

/** Its label, after the items that it stands in. */
export function fullLabelOf(node: Node): string {
  const labels = [labelOf(node)];
  for (let outer = node.parent; outer; outer = outer.parent) if (!entryName(outer.step)) labels.unshift(labelOf(outer));
  return labels.join(' › ');
}

/** Its error, or else what it found. */
export function findingOf({ step: { error, output } }: Node): string {
  return error ?? (typeof output?.summary === 'string' ? output.summary : '');
}
