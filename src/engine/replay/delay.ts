import type { Scope } from '../scope.js';

/**
 * Waits, counting from the timeline's time, so a restart does not move the deadline. It ends early when what follows
 * could not start anyway; `skippedAction` is as in `PendingOperation.blocker`.
 */
export async function delay({ run, branch }: Scope, key: string, ms: number, skippedAction?: string): Promise<void> {
  if (ms <= 0) return;
  const from = run.timeline.now;
  const until = from + ms;
  await run.journaled(branch, key, async (operation) => {
    const left = until - run.timers.now();
    for (const stopwatch of branch.stopwatches) stopwatch.start(from);
    if (left > 0) {
      let isDue: true | undefined;
      const cancel = run.timers.after(left, () => {
        isDue = true;
        operation.wake();
      });
      await operation.idleUntil(() => isDue ?? operation.blocker(skippedAction));
      cancel();
    }
    for (const stopwatch of branch.stopwatches) stopwatch.stop(Math.min(until, run.timers.now()));
    return null;
  });
}
