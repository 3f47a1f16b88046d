import { performance } from 'node:perf_hooks';

/** Gives a function that tells what share of the time since its last call the event loop has been at work. */
export function measureBusyShare(): () => number {
  let last = performance.eventLoopUtilization();
  return () => {
    const before = last;
    last = performance.eventLoopUtilization();
    return performance.eventLoopUtilization(last, before).utilization;
  };
}
