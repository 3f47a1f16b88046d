// A call to an outside agent that is not known to only read. It is no side effect, but it is never sent twice unasked.
import type { PendingOperation } from '../replay/pending-operation.js';
import type { AttemptRequest } from './call.js';
import { type AttemptError, permanentError } from '../answers/reply.js';

const queuedKey = (key: string): string => `queued:${key}`;
export const isQueuedKey = (key: string): boolean => key.startsWith(queuedKey(''));
const sentKey = (key: string): string => `sent:${key}`;

/** An interrupted call counts as sent, unless the journal shows that it was still waiting for a slot. */
export function mayHaveBeenSent({ run: { timeline }, isResumed }: PendingOperation, key: string): boolean {
  return timeline.has(sentKey(key)) || (isResumed && !timeline.has(queuedKey(key)));
}

/** Journals that the call waits for a slot. If one is free the check comes too late, which saves the write. */
export function noteIfQueued({ run: { timeline } }: PendingOperation, key: string, slot: Promise<unknown>): void {
  let isQueued = true;
  void Promise.allSettled([slot]).then(() => (isQueued = false));
  timeline.whenLive(() => {
    if (isQueued && !timeline.has(queuedKey(key))) timeline.write(queuedKey(key), null);
  });
}

/** Journals that a queued call is now being sent, and resolves once that is stored. Null if it never queued. */
export function noteSending({ run: { timeline } }: PendingOperation, key: string): Promise<unknown> | null {
  if (!timeline.has(queuedKey(key)) || timeline.has(sentKey(key))) return null;
  return new Promise((resolve) => {
    timeline.on(sentKey(key), resolve);
    timeline.write(sentKey(key), null);
  });
}

/** The error for a call that is not sent again. It escalates, whatever `on_error` says. */
export function notRepeated({ step, executor, purpose }: AttemptRequest, cause: string): AttemptError {
  const what = purpose === 'verify' ? `the verifier of "${step}"` : `"${step}"`;
  const error =
    `${cause}, and ${what} was not sent again, since its agent may have acted: check by hand. If it only reads, ` +
    `list the agent in executors.${executor}.read_only_agents, or give the step side_effect: false`;
  return { ...permanentError(error, false), escalates: true };
}
