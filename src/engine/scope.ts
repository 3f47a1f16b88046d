import type { Labels } from '../alerts/alert.js';
import type { Entry, FanOut, Loop } from '../pipeline/types.js';
import type { Variables } from '../pipeline/template/types.js';
import type { Branch } from './branch.js';
import type { Preview } from './host.js';
import type { Outputs } from './outputs.js';
import type { StepResult } from './result.js';
import type { RunState } from './run-state.js';
import type { Verdict } from './verdict.js';

/** Records in declared order. Each entry and branch fills a list of its own, so timing cannot reorder them. */
export type RecordTree = (StepResult | RecordTree)[];

/** An approval that was given, and what it covers. */
export interface Consent {
  by: string[];
  whileFiring: Labels | null;
  /** Null unless the author wrote `while_firing`; then, how many enclosing items' own labels it replaces. */
  writtenAtDepth: number | null;
  previews: Preview[];
  /** What changed while the request waited, by the `step` of its preview. */
  changes: { step: string; change: string }[];
}

/** One item of a `fan_out` or `loop`. */
export interface Iteration {
  entry: FanOut | Loop;
  item: unknown;
  items: readonly unknown[];
  /** Where the entry itself stands. */
  outer: Pick<Scope, 'path' | 'locals'>;
}

/** An entry that failed before it reached the approval inside it. No side effect may follow it unapproved. */
interface MissedApproval {
  failed: string;
}

export const isMissedApproval = (each: Consent | MissedApproval): each is MissedApproval => 'failed' in each;

/** Where in a run an entry stands. */
export interface Scope {
  readonly run: RunState;
  readonly branch: Branch;
  readonly outputs: Outputs;
  /** The approvals before it, given or missed. Each branch and round has its own copy. */
  readonly consents: (Consent | MissedApproval)[];
  /** The run's variables, with those of the iterations around it. */
  readonly locals: Variables;
  /** Of the `fan_out` or `loop` item that it is in; empty outside any. */
  readonly path: string;
  /** The `fan_out` and `loop` items that it is in, outermost first. */
  readonly iterations: readonly Iteration[];
  /** The `repeat_index` of each `repeat` around it. */
  readonly rounds: readonly number[];
  readonly parent: string | null;
  readonly records: RecordTree;
  /** Runs an entry of any kind. It is passed down so that the kinds need not import each other. */
  readonly runEntry: (entry: Entry, scope: Scope, name?: string) => Promise<Verdict>;
}

/** The scope for the entries nested in this one. */
export function innerScope(scope: Scope, record: StepResult): Scope {
  const records: RecordTree = [];
  // The entry's own record is the last so far, and those of nested entries are listed before it.
  scope.records.splice(-1, 0, records);
  return { ...scope, parent: record.step, records };
}

export function approvalsGiven({ consents }: Scope): Consent[] {
  return consents.filter((each): each is Consent => !isMissedApproval(each));
}

export function variablesAt(
  { run, locals, outputs }: Pick<Scope, 'run' | 'locals' | 'outputs'>,
  step: string | null,
): Variables {
  return {
    ...locals,
    // Unless the pipeline has its own variable of that name.
    ...(run.related && locals.related === run.input.related && { related: run.related }),
    current_step: step,
    steps: outputs.view('output'),
    step_statuses: outputs.view('status'),
    previous_output: outputs.previous,
  };
}

/** The journal key for one event, such as a call or a timeout, of the entry at `path`. */
export function journalKey({ rounds }: Scope, what: string, path: string): string {
  return `${what}:${rounds.join('.')}:${path}`;
}
