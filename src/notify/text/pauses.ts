import { brief, type Line } from '../../base/lines.js';
import type { Pause } from '../../store/calendar-tables.js';

const MOST_SHOWN = 3;

/** What a pause covers, in words. */
export function pauseScope({ pipeline, matchers }: Pick<Pause, 'pipeline' | 'matchers'>): string {
  const alerts = matchers.length > 0 ? `alerts with ${brief(matchers.join(', '), 200)}` : 'all alerts';
  return pipeline === null ? alerts : `${alerts} of ${brief(pipeline, 100)}`;
}

export function pauseLines(pauses: Pause[]): Line[] {
  return pauses
    .slice(0, MOST_SHOWN)
    .map(({ ends_at, origin, ...scope }): Line => [
      { bold: 'Paused' },
      ' by ',
      { person: origin.by },
      ' until ',
      ends_at === null ? 'it is lifted' : { time: ends_at },
      `, for ${pauseScope(scope)}`,
      origin.reason ? `: ${brief(origin.reason, 200)}` : '.',
    ]);
}
