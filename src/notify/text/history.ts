import { brief, briefMarkdown, type Line } from '../../base/lines.js';
import { plural } from '../../base/text.js';
import type { DoneStep, EarlierIncident } from '../../engine/history.js';
import type { Recurrence } from '../../incidents/history/history.js';

const ORDINAL_ENDINGS = ['th', 'st', 'nd', 'rd'];
const OUTCOMES = { done: '', failed: ' (failed)', unknown: ' (outcome unknown)' };

function ordinal(count: number): string {
  return `${count}${(Math.floor(count / 10) % 10 !== 1 && ORDINAL_ENDINGS[count % 10]) || 'th'}`;
}

function actionsText(actions: readonly DoneStep[]): string {
  return actions.map(({ step, outcome }) => step + OUTCOMES[outcome]).join(', ');
}

/** "4th time in 30 days; last time: …" */
export function recurrenceLines(recurrence: Recurrence | null): Line[] {
  if (!recurrence) return [];
  const { times, isCut, days, last } = recurrence;
  const count = isCut ? `Over ${times - 1} times` : `${ordinal(times)} time`;
  return [
    [
      { icon: 'repeat' },
      `${count} in ${plural(days, 'day')}; last time: `,
      ...findingLine(last),
      last.actions.length > 0 ? ` · sent ${brief(actionsText(last.actions), 150)}` : '',
      last.closed_at === null ? ' · still open' : '',
    ],
  ];
}

function findingLine({ verdict, mark, cause }: EarlierIncident): Line {
  if (cause) return [`the real cause was: ${brief(cause, 200)}`];
  if (mark === 'wrong') return ['its verdict was marked wrong'];
  return verdict ? [briefMarkdown(verdict, 200), mark ? ' (marked right)' : ' (unmarked)'] : ['no verdict'];
}
