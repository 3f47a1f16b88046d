import { setMaxListeners } from 'node:events';
import { readFileSync } from 'node:fs';
import { uptime } from 'node:os';

/** How long a machine has been up. It does not step either, and all processes of one boot agree on it. */
export interface Uptime {
  boot: string;
  ms: number;
}

export interface Clock {
  /** Milliseconds since the Unix epoch. It can step either way, so it is for times that are stored or shown. */
  now(): number;
  /** Milliseconds that never step, for measuring waits. They mean nothing to another process. */
  monotonic(): number;
  /** Calls back once, `ms` from now. The returned function cancels it. */
  after(ms: number, callback: () => void): () => void;
  /** Null where one boot cannot be told from another. */
  uptime?(): Uptime | null;
}

// Node fires a longer timer at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  after(ms, callback) {
    let timer: NodeJS.Timeout;
    const arm = (left: number): void => {
      timer =
        left > LONGEST_TIMER_MS
          ? setTimeout(arm, LONGEST_TIMER_MS, left - LONGEST_TIMER_MS)
          : setTimeout(callback, Math.max(0, left));
    };
    arm(ms);
    return () => clearTimeout(timer);
  },
  uptime() {
    try {
      return { boot: readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim(), ms: Math.round(uptime() * 1000) };
    } catch {
      return null;
    }
  },
};

/** Resolves after `ms`, or as soon as the signal aborts. It never rejects. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const finish = (): void => {
      cancel();
      signal?.removeEventListener('abort', finish);
      resolve();
    };
    const cancel = clock.after(ms, finish);
    signal?.addEventListener('abort', finish);
  });
}

/** Waits for the work, but no longer than `ms`. The work itself is not stopped. */
export async function waitAtMost(clock: Clock, ms: number, work: Promise<unknown>): Promise<void> {
  const done = new AbortController();
  await Promise.race([work, sleep(clock, ms, done.signal)]).finally(() => done.abort());
}

/**
 * Gives the work a signal that also aborts after `ms`. `AbortSignal.timeout` cannot serve: inside `AbortSignal.any`,
 * Node 20 collects it as garbage, and it then never fires.
 */
export async function withDeadline<T>(
  clock: Clock,
  { ms, signal, reason }: { ms: number; signal: AbortSignal; reason?: Error },
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const timer = new AbortController();
  const cancel = clock.after(ms, () => timer.abort(reason ?? new Error(`no answer within ${ms / 1000} s`)));
  const either = AbortSignal.any([signal, timer.signal]);
  // Each of the work's requests listens to it.
  setMaxListeners(Infinity, either);
  try {
    return await work(either);
  } finally {
    cancel();
  }
}

/** `firstMs` after the first failure, then twice as long each time. */
export function backOff(failures: number, longestMs: number, firstMs: number = 1000): number {
  // After a thousand failures the factor is Infinity, and 0 times that is not a number.
  return firstMs && Math.min(longestMs, firstMs * 2 ** (failures - 1));
}

export const HOUR_MS = 3_600_000;
export const DAY_MS = 86_400_000;

/** In UTC. */
export const startOfDay = (time: number): number => Math.floor(time / DAY_MS) * DAY_MS;
