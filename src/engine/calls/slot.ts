// A call's wait for its executor's `max_concurrency`, and for whatever else the host limits.
import type { Call, Executor, Limit } from '../executor.js';
import type { PendingOperation } from '../replay/pending-operation.js';
import type { AttemptRequest } from './call.js';

/** The priority of a remediation that a person has approved, or that has begun. It goes before every severity. */
const REMEDIATING = -1;

export interface SlotRequest {
  executor: string;
  /** Undefined for an executor that takes any number of calls. */
  limit: Limit | undefined;
  /** The run's rank, or `REMEDIATING`. */
  priority: number;
  /** Aborts when the call no longer wants a slot. */
  signal: AbortSignal;
  /** Waits for the executor's own slot, and until `spare` more are free. */
  acquire(spare: number): Promise<() => void> | undefined;
}

/** What the host may know of a call in flight. */
export interface WatchedCall {
  /** Null while it is in flight. An error from the other end counts as an answer. */
  ending: 'answered' | 'timed_out' | 'given_up' | null;
  toolCallCount(): number;
  isRateLimited(): boolean;
  /** Aborts the call, which then waits for a slot again. Null unless it is known to only read. */
  takeBack: (() => void) | null;
}

export interface Slot {
  /** Set by the engine when the call begins. */
  call?: WatchedCall;
  release: () => void;
}

/** Undefined if nothing limits the call. */
export function requestSlot(
  { run, controller }: PendingOperation,
  executor: Executor,
  request: AttemptRequest,
  config: Call['config'],
): Promise<Slot> | undefined {
  const { signal } = controller;
  const { alerts } = request;
  const priority = request.isApproved || run.begun.size > 0 ? REMEDIATING : run.rank;
  const acquire: SlotRequest['acquire'] = (spare) =>
    executor.acquire?.({ config, alerts, rank: priority, signal, spare });
  if (!run.host.admit) return acquire(0)?.then((release) => ({ release }));
  const awaited = { executor: request.executor, limit: executor.limitOf?.(config, alerts), priority, signal, acquire };
  run.awaitedSlots.add(awaited);
  const forget = (): unknown => run.awaitedSlots.delete(awaited);
  const slot = run.host.admit(awaited);
  slot.then(() => {
    forget();
    run.parksWhenWaiting = false;
  }, forget);
  return slot;
}

/** False if the operation was blocked or suspended first, and has left the line. */
export async function takeSlot(
  operation: PendingOperation,
  slot: Promise<Slot>,
  isBlocked: () => true | undefined,
): Promise<boolean> {
  const first = await operation.race(slot, isBlocked);
  if (first !== true) {
    operation.slot = first;
    return true;
  }
  operation.controller.abort();
  operation.controller = new AbortController();
  // The slot may be granted despite the abort, and must not leak.
  void Promise.allSettled([slot.then(({ release }) => release())]);
  return false;
}
