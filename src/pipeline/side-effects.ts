import { TemplateError } from './template/index.js';
import type { Approval, Entry, Pipeline, Step } from './types.js';
import { childrenOf } from './walk.js';

interface Guard {
  /** The approval that stands before it; several where each arm of an `if` or `route` has its own. */
  approvals: Approval[];
  /** A `when`, `if`, `route`, empty list or tolerated error can lead past them. */
  isConditional: boolean;
}

export interface SideEffect extends Guard {
  step: Step;
  /** With `*` for an item's index. */
  path: string;
}

const UNGUARDED: Guard = { approvals: [], isConditional: false };

export function listSideEffects(pipeline: Pick<Pipeline, 'steps'>): SideEffect[] {
  const effects: SideEffect[] = [];

  /** Returns the guard that these entries give to what follows them. */
  const visit = (entries: readonly Entry[], outer: Guard, pathOf: (entry: Entry) => string): Guard => {
    let own = UNGUARDED;
    for (const entry of entries) {
      if (entry.kind === 'approval' && fixedWhen(entry) === false) continue;
      const guard = stronger(outer, own);
      const path = pathOf(entry);
      if (entry.kind === 'step' && entry.side_effect) effects.push({ step: entry, path, ...guard });
      const iterates = entry.kind === 'fan_out' || entry.kind === 'loop';
      const inItem = ({ name }: Entry): string => (name === entry.name ? `${path}/*` : `${path}/*/${name}`);
      const arms = childrenOf(entry).map((arm) => visit(arm.entries, guard, iterates ? inItem : pathOf));
      own = stronger(own, guardOf(entry, arms));
    }
    return own;
  };

  visit(pipeline.steps, UNGUARDED, ({ name }) => name);
  return effects;
}

/** What its `when` gives in every run, as where a parameter of shared steps decides it. Null if that depends on the run. */
export function fixedWhen({ when }: Entry): boolean | null {
  if (!when) return true;
  try {
    return when.expression.references.length === 0 ? when.expression.test({}) : null;
  } catch (error) {
    if (error instanceof TemplateError) return null;
    throw error;
  }
}

/** No run gets past it without an approval. */
export const isAlwaysApproved = ({ approvals, isConditional }: Guard): boolean =>
  approvals.length > 0 && !isConditional;

function stronger(earlier: Guard, later: Guard): Guard {
  return later.approvals.length === 0 || (isAlwaysApproved(earlier) && !isAlwaysApproved(later)) ? earlier : later;
}

function guardOf(entry: Entry, arms: Guard[]): Guard {
  const approvals = entry.kind === 'approval' ? [entry] : arms.flatMap((arm) => arm.approvals);
  return { approvals, isConditional: fixedWhen(entry) !== true || !alwaysAsks(entry, arms) };
}

function alwaysAsks(entry: Entry, arms: Guard[]): boolean {
  switch (entry.kind) {
    case 'approval':
      return true;
    case 'parallel':
      return arms.some(
        (arm, index) =>
          isAlwaysApproved(arm) && (entry.on_failure !== 'partial_ok' || entry.steps[index]?.kind === 'approval'),
      );
    case 'use':
      return arms.every(isAlwaysApproved);
    case 'if':
    case 'route':
    case 'repeat':
      return entry.on_error === 'stop' && arms.every(isAlwaysApproved);
    default:
      return false;
  }
}
