import { HOUR_MS } from '../base/clock.js';
import { isoTime } from '../base/text.js';
import { listSideEffects } from '../pipeline/side-effects.js';
import type { Pipeline, Schedule } from '../pipeline/types.js';
import type { Gap } from './doctor/gaps.js';

const TIMES_SHOWN = 3;
const TIMES_COMPARED = 60;

function dueTimes(schedule: Schedule, now: number, count: number): number[] {
  let at = now;
  return Array.from({ length: count }, () => (at = schedule.next(at)));
}

/** With the next few due times, which show a pattern that means something else than its author thought. */
export function scheduleFacts(schedule: Schedule, now: number): { cron: string; timezone: string; next: string[] } {
  const { cron, timezone } = schedule;
  return { cron, timezone, next: dueTimes(schedule, now, TIMES_SHOWN).map((at) => isoTime(at)) };
}

export function describeSchedule(schedule: Schedule, now: number): string {
  const { cron, timezone, next } = scheduleFacts(schedule, now);
  return `"${cron}" in ${timezone}, next due at ${next.join(', ').replaceAll('.000', '')}`;
}

/** Side effects that nothing keeps from being reached at each due time, and whose limits do not allow that. */
export function scheduleGaps(pipelines: Pipeline[], now: number): Gap[] {
  return pipelines.flatMap((pipeline) => {
    const { name, schedule, steps } = pipeline;
    if (!schedule) return [];
    const times = dueTimes(schedule, now, TIMES_COMPARED);
    const isCloser = (apart: number, ms: number): boolean =>
      times.some((at, index) => (times[index + apart] ?? Infinity) - at <= ms);
    return listSideEffects(pipeline).flatMap(({ step, approvals }) => {
      if (approvals.length > 0 || step.when || !steps.includes(step)) return [];
      const { cooldown_seconds, max_per_hour } = step.safeguards;
      const limits = [
        cooldown_seconds > 0 && isCloser(1, cooldown_seconds * 1000) && 'cooldown_seconds',
        max_per_hour > 0 && isCloser(max_per_hour, HOUR_MS) && 'max_per_hour',
      ].filter(Boolean);
      const detail = `${name} is due more often than its step ${step.name} may be sent, so a run that reaches it too soon escalates`;
      const cure = `if it is meant for every due time, set ${limits.join(' and ')} to 0, or side_effect: false if it only reads`;
      return limits.length > 0 ? [{ detail, cure }] : [];
    });
  });
}
