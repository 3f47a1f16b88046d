// What `tocsin replay` prints for a person.
import { brief, score } from '../../base/lines.js';
import { plural, utcMinute } from '../../base/text.js';
import { groupBy } from '../../base/values.js';
import { costText } from '../../engine/cost/cost.js';
import { indent, type Paint, safe } from '../terminal.js';
import { countsThatDiffer, type Ending, type Outcome } from './outcome.js';
import type { Spent } from './spending.js';
import type { Summary } from './summary.js';

const MOST_LISTED = 10;
const MOST_GROUPS = 20;
const COUNT_WORDS = { sent: 'side effect', approved: 'approval' };
const STATUS_WORDS: Partial<Record<Ending['status'], string>> = {
  reaches_approval: 'reaches the approval',
  reaches_side_effect: 'reaches the side effect',
  not_triggered: 'is not started by this trigger',
};

export function summaryText(summary: Summary, paint: Paint): string {
  const { pipeline, total, runs } = summary;
  const section = (title: string, listed: Outcome[], headOf: (run: Outcome) => string): string[] => {
    const groups = [...groupBy(listed, headOf)].sort(([, a], [, b]) => b.length - a.length);
    const texts = groups.slice(0, MOST_GROUPS).map(([head, own]) => {
      const lines = [...own.slice(0, MOST_LISTED).map((run) => runLine(run, paint)), ...more(own.length - MOST_LISTED)];
      return `${plural(own.length, 'run')}: ${safe(head)}\n${indent(lines.join('\n'))}`;
    });
    const rest = groups.slice(MOST_GROUPS).reduce((sum, [, own]) => sum + own.length, 0);
    return texts.length > 0 ? [`${paint('bold', title)}\n${indent([...texts, ...more(rest)].join('\n'))}`] : [];
  };
  const having = (wanted: Outcome['outcome']): Outcome[] => runs.filter(({ outcome }) => outcome === wanted);
  const why = (run: Outcome): string => brief(run.why?.[0] ?? '', 400);
  const answeredAnew = having('same').filter(({ asked_anew, mark }) => asked_anew && mark);
  const counts = [
    `${summary.changed} changed`,
    `${summary.same} the same`,
    summary.unanswered > 0 && `${summary.unanswered} unanswered`,
    summary.skipped > 0 && `${summary.skipped} skipped`,
  ];
  return [
    ...section('Changed', having('changed'), change),
    ...section('The same ending from a new answer, which its mark is not about', answeredAnew, change),
    ...section('Unanswered', having('unanswered'), why),
    ...section('Skipped', having('skipped'), why),
    paint('bold', `${plural(total, 'run')} of ${safe(pipeline)}: ${counts.filter(Boolean).join(', ')}.`),
    ...(summary.changed + summary.same > 0 ? [marksText(summary)] : []),
    costLines(summary).join('\n'),
  ].join('\n\n');
}

export function estimateText(estimate: NonNullable<Summary['cost']['estimate']>): string {
  return `about ${plural(estimate.calls, 'call')} for ${plural(estimate.runs, 'run')}, with some ${spentText(estimate)}`;
}

const more = (count: number): string[] => (count > 0 ? [`and ${count} more; --json lists all`] : []);

function change({ before, after }: Outcome): string {
  if (!before || !after) return '';
  const differing = before.status === after.status ? countsThatDiffer(before, after) : [];
  const words = (ending: Ending): string => {
    const { status, step } = ending;
    const counts = differing.map((key) => plural(ending[key].length, COUNT_WORDS[key])).join(' and ');
    const place = step === null ? '' : `${STATUS_WORDS[status] ? '' : ' at'} ${step.replace(/\/\d+/g, '/*')}`;
    return `${STATUS_WORDS[status] ?? status}${place}${counts && `, with ${counts}`}`;
  };
  return `${words(before)} → ${words(after)}`;
}

function runLine(run: Outcome, paint: Paint): string {
  const { id, created_at, mark, real_causes = [], asked_anew, after, alert, why = [] } = run;
  const confidence = after?.confidence ?? null;
  const marked = mark && paint(mark === 'right' ? 'green' : 'red', `marked ${mark}`);
  const facts = [id, utcMinute(created_at), confidence !== null && score(confidence, null), marked];
  const details = [
    ...why.slice(1, MOST_LISTED),
    ...(asked_anew && after?.reason ? [after.reason] : []),
    ...(asked_anew && after?.summary ? [`new answer: ${after.summary}`] : []),
    ...real_causes.map((cause) => `real cause: ${cause}`),
  ].map((line) => `\n  ${safe(brief(line, 400))}`);
  return [...facts, alert && safe(brief(alert, 60))].filter(Boolean).join('  ') + details.join('');
}

function marksText({ marks: { right, wrong }, runs }: Summary): string {
  if (right.runs + wrong.runs === 0) {
    return runs.some(({ mark, asked_anew }) => mark && asked_anew)
      ? 'The marks are about the old answers, so they do not score the new ones.'
      : 'None of the answers that were replayed is marked.';
  }
  const row = (name: string, ...cells: (string | number)[]): string =>
    name.padEnd(14) + cells.map((cell) => String(cell).padStart(15)).join('');
  return [
    row('', 'runs', 'passed before', 'passed now'),
    row('Marked right', right.runs, right.passed_before, right.passed_after),
    row('Marked wrong', wrong.runs, wrong.passed_before, wrong.passed_after),
  ].join('\n');
}

function costLines({ cost: { before, after, spent, estimate }, changed, same }: Summary): string[] {
  const hasSpent = spent.input_tokens + spent.output_tokens > 0;
  return [
    ...(changed + same > 0
      ? [`These runs used ${spentText(before)}.`, `As edited, they would use ${spentText(after)}.`]
      : []),
    `This replay ${hasSpent ? `used ${spentText(spent)}` : 'cost nothing'}.`,
    ...(estimate && !hasSpent ? [`--ask-models makes ${estimateText(estimate)}.`] : []),
  ];
}

function spentText(spent: Spent): string {
  return `${(spent.input_tokens + spent.output_tokens).toLocaleString('en')} tokens, ${safe(costText(spent))}`;
}
