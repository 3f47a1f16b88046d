import type { Scope } from '../scope.js';

/**
 * Waits, counting from the walk's own time, so a restart does not move the deadline.
 * It ends early when what follows could not start anyway; `deed` is as in `Errand.obstacle`.
 */
export async function delay({ run, branch }: Scope, key: string, ms: number, deed?: string): Promise<void> {
  if (ms <= 0) return;
  const from = run.timeline.now;
  const until = from + ms;
  await run.once(branch, key, async (errand) => {
    const left = until - run.timers.now();
    for (const stopwatch of branch.stopwatches) stopwatch.start(from);
    if (left > 0) {
      let isDue: true | undefined;
      const cancel = run.timers.after(left, () => {
        isDue = true;
        errand.nudge();
      });
      await errand.idle(() => isDue ?? errand.obstacle(deed));
      cancel();
    }
    for (const stopwatch of branch.stopwatches) stopwatch.stop(Math.min(until, run.timers.now()));
    return null;
  });
}
