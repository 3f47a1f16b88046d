import { type Clock, sleep } from './clock.js';

/** Cuts short the wait of one `repeat`. If it comes during a round, the next round follows at once. */
export class WakeUp {
  private controller = new AbortController();

  readonly send = (): void => this.controller.abort(null);

  next(): AbortSignal {
    return (this.controller = new AbortController()).signal;
  }
}

interface Schedule {
  clock: Clock;
  everyMs: number;
  signal: AbortSignal;
  wakeUp?: WakeUp;
  onError: (error: unknown, failedLastTime: boolean) => void;
}

/** Does `task` until the signal aborts, whatever goes wrong. The task resolves to true if it has more to do at once. */
export async function repeat(schedule: Schedule, task: () => Promise<unknown>): Promise<void> {
  const { clock, everyMs, signal, wakeUp, onError } = schedule;
  if (wakeUp) signal.addEventListener('abort', wakeUp.send);
  let failing = false;
  while (!signal.aborted) {
    const woken = wakeUp?.next() ?? signal;
    try {
      const more = await task();
      failing = false;
      if (more === true) continue;
    } catch (error) {
      onError(error, failing);
      failing = true;
    }
    await sleep(clock, everyMs, woken);
  }
}
