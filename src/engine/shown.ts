// A run decides and acts by what it read, credentials included. What it gives out for people to see is masked here.
import type { SeenCredentials } from '../base/seen-credentials.js';
import { mapValues } from '../base/values.js';
import type { Attempt } from './answers/reply.js';
import { maskRecorded } from './joined-summary.js';
import type { StepResult } from './result.js';

const OUTSIDE_EXECUTORS = ['http', 'gateway', 'openclaw'];

/** The fields of a record, an attempt, an approval or a request that can repeat what the run has read. */
const REPEATING = new Set([
  ...['prompt', 'request', 'config', 'notes', 'item', 'tool_calls', 'toolCalls', 'quotes', 'verifier'],
  ...['error', 'retries', 'reason', 'not_sent_because', 'text', 'problem', 'noLook', 'unfounded', 'unverified_output'],
]);

/** Other steps' tools have had their results masked before anything read them. */
export function noteCredentials(seen: SeenCredentials, attempt: Attempt, executor: string, acts: boolean): void {
  if (!OUTSIDE_EXECUTORS.includes(executor) && !(acts && executor === 'agent')) return;
  if (attempt.toolCalls) seen.read(attempt.toolCalls);
  // An agent may also repeat a part of a result that was not kept.
  if (attempt.is === 'output') seen.read(attempt.output);
  else if (attempt.is === 'invalid') seen.read(attempt.text);
  else if (attempt.is === 'error') seen.read(attempt.error);
}

export function shown<T extends object>(fields: T, seen: SeenCredentials): T {
  return seen.isEmpty ? fields : hideRepeating(fields, (value) => seen.value(value));
}

/** Paths, times and hashes stay as they are, whatever a log has called a token. */
function hideRepeating<T extends object>(fields: T, hide: (value: unknown) => unknown): T {
  return mapValues(fields as Record<string, unknown>, (value, name) =>
    REPEATING.has(name) ? hide(value) : value,
  ) as T;
}

/** A run's progress is asked for again and again, and a finished record no longer changes. */
const finished = new WeakMap<StepResult, { copy: StepResult; revision: number }>();

export function shownRecord(record: StepResult, seen: SeenCredentials): StepResult {
  if (seen.isEmpty) return record;
  const { revision } = seen;
  const earlier = finished.get(record);
  if (earlier?.revision === revision) return earlier.copy;
  // A later step may have given away a credential that this one only mentioned.
  const from = earlier?.copy ?? record;
  const hide = <T>(value: T): T => (earlier ? seen.again(value) : seen.value(value));
  const copy = { ...hideRepeating(from, hide), output: from.output && maskRecorded(from.kind, from.output, hide) };
  if (record.finished_at) finished.set(record, { copy, revision });
  return copy;
}
