import { listSome } from '../base/text.js';
import type { DenialCause } from './host.js';
import type { Blocker } from './replay/pending-operation.js';
import type { Action, EndedBy, EndedStatus, Output } from './result.js';

export interface Ending extends EndedBy {
  /**
   * How much it ends. `item` is `proceed: false`: the `fan_out` or `loop` item that it is in, or else the run.
   * `branch` is an error, which `partial_ok` can contain. Nothing contains `run`.
   */
  reach: 'item' | 'branch' | 'run';
  /** An abort's `on_abort`. */
  notification?: string;
  /** An approval was not given, which no other branch can outvote. */
  isVeto?: boolean;
  deniedBy?: DenialCause;
}

/** What an entry, or a list of them, came to. */
export interface Verdict {
  status: EndedStatus | 'skipped';
  /** Why nothing after it runs, in declared order. */
  endings: readonly Ending[];
  /** Null if it has no score, so gates and joins leave it out. */
  score: number | null;
  output: Output | null;
  /** Set if every tool call behind its score failed, which puts it below any threshold. */
  uncheckedReason?: string | null;
  /** Set if its score is 0 only because nothing answered. */
  whyUnanswered?: string | undefined;
}

export const COMPLETED: Verdict = {
  status: 'completed',
  endings: [],
  score: null,
  output: null,
  uncheckedReason: null,
};
export const SKIPPED: Verdict = { ...COMPLETED, status: 'skipped' };
/** It failed, and the run goes on. */
export const FAILED: Verdict = { ...COMPLETED, status: 'failed' };
/** It was cancelled by something that happened elsewhere in the run. */
export const CANCELLED_ELSEWHERE: Verdict = { ...COMPLETED, status: 'cancelled' };

export const STATUS_OF: Record<Action, EndedStatus> = {
  escalate: 'escalated',
  fail: 'failed',
  abort: 'aborted',
  cancel: 'cancelled',
  stop: 'stopped',
};

const PRECEDENCE = Object.keys(STATUS_OF);

/** The deciding ending first; equals keep their order. */
export function byPrecedence(endings: readonly Ending[]): Ending[] {
  return endings.toSorted((a, b) => PRECEDENCE.indexOf(a.action) - PRECEDENCE.indexOf(b.action));
}

export function endedBy(endings: readonly Ending[]): Verdict {
  const [deciding] = byPrecedence(endings);
  return deciding ? { ...COMPLETED, status: STATUS_OF[deciding.action], endings } : CANCELLED_ELSEWHERE;
}

export function endsRun(step: string, action: Action, reason: string, notification?: string): Verdict {
  return endedBy([{ step, action, reason, reach: 'run', ...(action === 'abort' && { notification }) }]);
}

/** `proceed: false`, and what acts like it. */
export function endsItem(step: string, reason: string, isVeto: boolean = false): Verdict {
  return endedBy([{ step, action: 'stop', reason, reach: 'item', isVeto }]);
}

export function blockedBy(blocker: Blocker, step: string, isVeto: boolean = false): Verdict {
  if (blocker.is === 'halted') return CANCELLED_ELSEWHERE;
  const { action, reason, bar: deniedBy } = blocker;
  const reach = action === 'stop' ? 'item' : 'run';
  return endedBy([{ step, action, reason, reach, isVeto, ...(deniedBy && { deniedBy }) }]);
}

export function goesOn({ status, endings }: Verdict): boolean {
  return endings.length === 0 && status !== 'cancelled';
}

/** It ran to its end, or to a `proceed: false`. */
export function succeeded({ status, endings }: Verdict): boolean {
  return status === 'completed' || (status === 'stopped' && endings.every(({ reach }) => reach === 'item'));
}

/** The verdict on entries that ran one after another, or side by side with no join, and all let the run go on. */
export function combine(verdicts: readonly Verdict[]): Verdict {
  let { status, score, output } = SKIPPED;
  for (const verdict of verdicts) {
    if (succeeded(verdict)) status = 'completed';
    else if (verdict.status === 'failed' && status === 'skipped') status = 'failed';
    if (verdict.score !== null) score = Math.min(score ?? 1, verdict.score);
    output = verdict.output ?? output;
  }
  return { status, endings: [], score, output };
}

const MOST_LISTED = 20;

/** Endings in words, each with its step. */
export function listEndings(endings: readonly EndedBy[]): string {
  return listSome(endings, MOST_LISTED, ({ step, reason }) => (step ? `${step}: ${reason}` : reason), '; ');
}
