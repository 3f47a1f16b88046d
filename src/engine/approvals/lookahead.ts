// Finds the side effects that an approval would let through, with as much of each as is known when it is asked.
import { plural } from '../../base/text.js';
import { type Level, levelsAround } from '../../pipeline/following.js';
import { overReferences } from '../../pipeline/reads.js';
import { keptPreviousOf, nameKey } from '../../pipeline/step-names.js';
import type { Approval, Condition, Entry, FanOut, Loop, Route, Step } from '../../pipeline/types.js';
import { allEntries, childrenOf } from '../../pipeline/walk.js';
import type { Reference, Variables } from '../../pipeline/template/types.js';
import { itemLocals, listItems } from '../entries/items.js';
import { chooseCase } from '../entries/route.js';
import { isMet } from '../errors.js';
import { joinPath, type Outputs } from '../outputs.js';
import { type Iteration, type Scope, variablesAt } from '../scope.js';
import { APPROVER } from './preview.js';
import { wasSent } from '../side-effects/sent.js';

/** Past this many copies of a step, a list's items are shown as one. */
const MOST_COPIES = 100;

export interface UpcomingStep {
  step: Step;
  /** With `*` for an index that is not known yet. */
  path: string;
  variables: Variables;
  isUnknown: (reference: Pick<Reference, 'path'>) => boolean;
  /** The items around it, as far as they are known. */
  iterations: readonly Iteration[];
  /** When, and how often, it is sent. */
  notes: string[];
  /** Nothing can happen between the approval and it. */
  isNext: boolean;
  /** It stands in the same `fan_out` or `loop` item as the approval, or like it in none. */
  isInSameItem: boolean;
  /** It undoes a step that is itself still to be sent. */
  undoesLaterStep: boolean;
}

interface Cursor extends Pick<UpcomingStep, 'path' | 'iterations' | 'notes' | 'isNext' | 'isInSameItem'> {
  locals: Variables;
  unknownLocals: string[];
  copies: number;
}

export function upcomingSteps(approval: Approval, scope: Scope): UpcomingStep[] {
  const own = new Lookahead(approval, scope, true).find();
  // With only another approval ahead of the side effects, both are asked about the same ones.
  return own.some(({ step }) => step.side_effect) ? own : new Lookahead(approval, scope, false).find();
}

class Lookahead {
  private readonly found: UpcomingStep[] = [];
  private readonly levels: Level[];
  private readonly unfinished: Set<string>;
  private readonly outputs: Outputs;

  constructor(
    private readonly approval: Approval,
    private readonly scope: Scope,
    private readonly stopsAtApprovals: boolean,
  ) {
    this.levels = levelsAround(approval, scope.run.pipeline.steps);
    this.unfinished = new Set(this.levels.flatMap(unfinishedAt).map(nameKey));
    this.outputs = scope.outputs.fork(scope.path);
    this.outputs.set(approval.name, 'completed', { approved_by: [APPROVER] });
  }

  find(): UpcomingStep[] {
    const { path, locals, iterations } = this.scope;
    let place: Cursor = {
      path,
      locals,
      iterations,
      unknownLocals: [],
      notes: [],
      copies: 1,
      isNext: true,
      isInSameItem: true,
    };
    for (const { owner, rest } of this.levels) {
      if (this.visitAll(rest, place)) break;
      place = {
        ...place,
        isNext: place.isNext && rest.length === 0 && ['if', 'route', 'use'].includes(owner?.kind ?? ''),
      };
      const outer = owner?.kind === 'fan_out' || owner?.kind === 'loop' ? place.iterations.at(-1)?.outer : undefined;
      if (outer)
        place = {
          ...place,
          path: outer.path,
          locals: outer.locals,
          iterations: place.iterations.slice(0, -1),
          isInSameItem: false,
        };
    }
    return this.found;
  }

  /** Like each `visit` method, returns true if the run cannot get past without ending or asking again. */
  private visitAll(entries: readonly Entry[], start: Cursor): boolean {
    let place = start;
    for (const entry of entries) {
      const runs = entry.when ? this.test(entry.when, entry, place) : true;
      if (runs === false) continue;
      if (this.visit(entry, runs ? place : withNote(place, `Only if ${sourceOf(entry.when)}`)) && runs) return true;
      if (entry.kind !== 'approval') place = { ...place, isNext: false };
    }
    return false;
  }

  private visit(entry: Entry, place: Cursor): boolean {
    switch (entry.kind) {
      case 'step':
        this.visitStep(entry, joinPath(place.path, entry.name), place);
        return false;
      case 'approval':
        return this.stopsAtApprovals;
      case 'end':
        return true;
      case 'parallel':
        return entry.steps.map((branch) => this.visitAll([branch], place)).includes(true);
      case 'if': {
        const isTrue = this.test(entry.condition, entry, place);
        if (isTrue !== undefined) return this.visitAll(isTrue ? entry.then : entry.else, place);
        const source = sourceOf(entry.condition);
        const stops = this.visitAll(entry.then, withNote(place, `Only if ${source}`));
        return this.visitAll(entry.else, withNote(place, `Unless ${source}`)) && stops && entry.on_error === 'stop';
      }
      case 'use':
        return this.visitAll(entry.steps, place);
      case 'route':
        return this.visitRoute(entry, place);
      case 'repeat': {
        const rounds = withNote(place, `In each of up to ${plural(entry.max_iterations, 'round')} of "${entry.name}"`);
        const unknownLocals = [...place.unknownLocals, 'repeat_index'];
        return this.visitAll(entry.steps, { ...rounds, unknownLocals, isNext: false });
      }
      default:
        this.visitItems(entry, place);
        return false;
    }
  }

  private visitStep(step: Step, path: string, place: Cursor): void {
    if (!step.side_effect && step !== this.levels[0]?.rest[0]) return;
    const { undoes } = step.safeguards;
    const mayYetBeSent = undoes !== null && this.unfinished.has(nameKey(undoes));
    if (undoes !== null && !mayYetBeSent && !wasSent(undoes, this.scope)) return;
    const { notes, isNext, isInSameItem } = mayYetBeSent ? withNote(place, `Only to undo "${undoes}"`) : place;
    const variables = variablesAt({ run: this.scope.run, locals: place.locals, outputs: this.outputs }, path);
    const isUnknown = (reference: Pick<Reference, 'path'>): boolean => this.isUnknown(reference, place);
    this.found.push({
      step,
      path,
      variables,
      isUnknown,
      iterations: place.iterations,
      notes,
      isNext,
      isInSameItem,
      undoesLaterStep: mayYetBeSent,
    });
  }

  private visitRoute(route: Route, place: Cursor): boolean {
    const chosen = this.ifKnown(route.on.expression.references, route, place, (known) => chooseCase(route, known));
    if (chosen) return this.visitAll(chosen, place);
    const stops = childrenOf(route).map(({ label, entries }) => {
      const value = entries === route.default ? 'none of the cases' : JSON.stringify(label);
      return this.visitAll(entries, withNote(place, `Only if ${sourceOf(route.on)} is ${value}`));
    });
    return !stops.includes(false) && route.on_error === 'stop';
  }

  private visitItems(entry: FanOut | Loop, outer: Cursor): void {
    const items = this.ifKnown(overReferences(entry.over), entry, outer, (known) =>
      listItems(entry, known, this.scope),
    );
    const body = entry.kind === 'loop' ? entry.steps : entry.branch;
    const visitItem = (index: number | '*', place: Cursor): void => {
      const path = joinPath(outer.path, `${entry.name}/${index}`);
      const isNext = place.isNext && (entry.kind === 'fan_out' || entry.parallel || index === 0);
      const inner = { ...place, path, isNext, isInSameItem: false };
      if (Array.isArray(body)) this.visitAll(body, inner);
      else if (body.kind === 'step') this.visitStep(body, path, inner);
    };

    if (!items || items.length * outer.copies > MOST_COPIES) {
      const count = items ? `the ${items.length}` : `up to ${entry.max_items}`;
      const unknownLocals = [...outer.unknownLocals, ...Object.keys(itemLocals(entry, [], 0)), 'current_step'];
      const iterations = [...outer.iterations, { entry, item: {}, items: [], outer }];
      visitItem('*', {
        ...withNote(outer, `For each of ${count} items of "${entry.name}"`),
        unknownLocals,
        iterations,
      });
      return;
    }
    for (const index of items.keys()) {
      const own = itemLocals(entry, items, index);
      const unknownLocals = outer.unknownLocals.filter((name) => !Object.hasOwn(own, name));
      const copies = items.length * outer.copies;
      const iterations = [...outer.iterations, { entry, item: items[index], items, outer }];
      visitItem(index, { ...outer, locals: { ...outer.locals, ...own }, unknownLocals, iterations, copies });
    }
  }

  private test(condition: Condition, entry: Entry, place: Cursor): boolean | undefined {
    return this.ifKnown(condition.expression.references, entry, place, (known) => isMet('when', condition, known));
  }

  private ifKnown<T>(
    references: Reference[],
    { name }: Entry,
    place: Cursor,
    evaluate: (variables: Variables) => T,
  ): T | undefined {
    const readsApprovers = ({ path: [root, step] }: Reference): boolean =>
      root === 'steps' && (step === undefined || nameKey(step) === nameKey(this.approval.name));
    if (references.some((each) => this.isUnknown(each, place) || readsApprovers(each))) return undefined;
    try {
      return evaluate(
        variablesAt({ run: this.scope.run, locals: place.locals, outputs: this.outputs }, joinPath(place.path, name)),
      );
    } catch {
      // The run reports the error when it gets there. Until then, every way on is shown.
      return undefined;
    }
  }

  private isUnknown({ path: [root = '', key] }: Pick<Reference, 'path'>, { isNext, unknownLocals }: Cursor): boolean {
    if (root === 'previous_output') return !isNext;
    if (root !== 'steps' && root !== 'step_statuses') return unknownLocals.includes(root);
    return key === undefined ? !isNext : this.unfinished.has(nameKey(key.split('/')[0] ?? ''));
  }
}

/** The names of one level that have no result while the approval waits. */
function unfinishedAt({ owner, holder, rest }: Level): string[] {
  const beside = owner?.kind === 'parallel' ? owner.steps.filter((branch) => branch !== holder) : [];
  const later = [...allEntries([...rest, ...beside])];
  const kept = later.filter(({ kind }) => kind === 'use').map(keptPreviousOf);
  return [...(owner ? [owner.name] : []), ...later.map(({ name }) => name), ...kept];
}

function withNote(place: Cursor, note: string): Cursor {
  return { ...place, notes: [...place.notes, note] };
}

function sourceOf(condition: Condition | null): string {
  return condition?.expression.source.trim() ?? '';
}
