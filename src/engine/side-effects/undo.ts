// An undo takes back the run's own change, and must not revert one that somebody has made since.
import { allEntries } from '../../pipeline/walk.js';
import { changeBetween } from '../approvals/target-state.js';
import type { Attempt } from '../answers/reply.js';
import type { TargetState } from '../executor.js';
import type { RunState } from '../run-state.js';
import type { Sent } from './sent.js';

/** Adds how the side effect left its target, in a pipeline that has an undo to compare with that. */
export async function withStateLeft(attempt: Attempt, sent: Sent): Promise<Attempt> {
  const entries = [...allEntries(sent.scope.run.pipeline.steps)];
  if (!entries.some((entry) => entry.kind === 'step' && entry.safeguards.undoes !== null)) return attempt;
  const left = await sent.readTarget().catch(() => null);
  return left === undefined ? attempt : { ...attempt, left };
}

/** How the run's latest write to the same thing left it. */
export function lastLeft(run: RunState, { subject }: TargetState): TargetState | undefined {
  return [...run.sent].findLast(({ left }) => subject && left?.subject === subject)?.left ?? undefined;
}

/**
 * How its target differs from how the run left it, unless the undo's approvers were `shown` it as it is.
 * Rejects if it cannot be read now.
 */
export async function changeSinceSent(undone: Sent | undefined, shown: TargetState[]): Promise<string | null> {
  if (undone?.left === undefined) return null;
  if (undone.left === null) return `it could not be read after "${undone.path}"`;
  const now = await undone.readTarget();
  if (shown.some(({ key }) => key === now?.key)) return null;
  // The run's own later writes to it are no reason to hold back.
  return changeBetween(lastLeft(undone.scope.run, undone.left) ?? undone.left, now);
}
