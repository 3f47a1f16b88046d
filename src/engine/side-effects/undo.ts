// An undo takes back the run's own change, and must not revert one that somebody has made since.
import { allEntries } from '../../pipeline/walk.js';
import { changeBetween } from '../approvals/target-state.js';
import type { Attempt } from '../answers/reply.js';
import type { Scope } from '../scope.js';
import { lastSent, type Sent } from './sent.js';

/** Adds how the side effect left its target, in a pipeline that has an undo to compare with that. */
export async function withStateLeft(attempt: Attempt, sent: Sent): Promise<Attempt> {
  const entries = [...allEntries(sent.scope.run.pipeline.steps)];
  if (!entries.some((entry) => entry.kind === 'step' && entry.safeguards.undoes !== null)) return attempt;
  const left = await sent.readTarget().catch(() => null);
  return left === undefined ? attempt : { ...attempt, left };
}

/** How the target of the step of this name differs from how the run left it. Rejects if it cannot be read now. */
export async function changeSinceSent(name: string, scope: Scope): Promise<string | null> {
  const undone = lastSent(name, scope);
  if (undone?.left === undefined) return null;
  if (undone.left === null) return `it could not be read after "${undone.path}"`;
  // The run's own later writes to it are no reason to hold back.
  const { subject } = undone.left;
  const latest = [...scope.run.sent].findLast(({ left }) => subject && left?.subject === subject);
  return changeBetween(latest?.left ?? undone.left, await undone.readTarget());
}
