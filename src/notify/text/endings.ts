// The built-in message about a run that has ended.
import { oneLine, plural, truncate } from '../../base/text.js';
import { evidenceOf, hasOnlyLooked, isToolRead } from '../../engine/evidence.js';
import type { RunReport } from '../../engine/host.js';
import { itemName } from '../../engine/item-name.js';
import type { Action, EndedBy, RunResult, StepResult } from '../../engine/result.js';
import { OUTCOME_WORDS, outcomeOf } from '../../engine/side-effects/outcome.js';
import { andMoreLines, brief, briefMarkdown, type Line, score, type Span } from '../../base/lines.js';
import { cutShortLines, evidenceLines } from './evidence.js';

const MOST_LISTED = 50;

export const ENDINGS: Record<Action | 'complete', { word: string; icon: string }> = {
  escalate: { word: 'Escalated', icon: 'rotating_light' },
  fail: { word: 'Failed', icon: 'x' },
  abort: { word: 'Aborted', icon: 'no_entry' },
  stop: { word: 'Stopped', icon: 'black_square_for_stop' },
  cancel: { word: 'Cancelled', icon: 'heavy_minus_sign' },
  complete: { word: 'Completed', icon: 'white_check_mark' },
};

type Steps = ReadonlyMap<string, StepResult>;

export function endingLines(title: string, result: RunResult, report: RunReport): Line[] {
  const { word, icon } = ENDINGS[result.ended_by?.action ?? 'complete'];
  const steps: Steps = new Map(result.steps.map((step) => [step.step, step]));
  const [first = result.ended_by, ...others] = report.endings;
  const onlyLooked = hasOnlyLooked(result.steps);
  const deciding = first
    ? steps.get(first.step ?? '')
    : result.steps.findLast((step) => summaryOf(step) && !step.side_effect && (onlyLooked || !isToolRead(step)));
  const branches = first && deciding ? result.steps.filter(({ parent }) => parent === deciding.step) : [];
  const listedSteps = new Set([...branches.map(({ step }) => step), ...report.endings.map(({ step }) => step)]);
  // A parent of a failed step only repeats that step's error, so it is left out.
  for (const { error, parent } of result.steps) if (error !== null) listedSteps.add(parent);
  const failed = result.steps.filter(({ step, error }) => error !== null && !listedSteps.has(step));
  const effects = result.steps
    .flatMap((record) => (record.side_effect_outcome ? [{ step: record.step, outcome: outcomeOf(record) }] : []))
    .sort((a, b) => Number(b.outcome === 'unknown') - Number(a.outcome === 'unknown'));
  const unsent = result.steps.filter(
    ({ step, not_sent_because }) => not_sent_because && !report.endings.some((ending) => ending.step === step),
  );
  const withErrors = !first && result.status === 'failed' ? ', with errors' : '';
  return [
    [{ icon }, { bold: `${word}${withErrors}: ${brief(title, 150)}` }],
    ...(first ? [whyLine(first, steps, true)] : []),
    ...listed(effects, ({ step, outcome }) => [
      'Side effect ',
      ...stepName(step, steps),
      ` ${OUTCOME_WORDS[outcome]}.`,
    ]),
    ...listed(unsent, ({ step, not_sent_because = '' }) => [
      'Left out ',
      ...stepName(step, steps),
      `: ${brief(not_sent_because, 300)}`,
    ]),
    ...listed(others, (other) => [`Also ${ENDINGS[other.action].word.toLowerCase()}: `, ...whyLine(other, steps)]),
    ...(branches.length > 0 ? branchLines(branches) : findingLines(deciding, first?.reason ?? '')),
    // The card has it too, but this is the message that calls people.
    ...(first && onlyLooked ? evidenceLines(evidenceOf(result.steps.filter((step) => step !== deciding))) : []),
    ...listed(failed, ({ step, error }) => ['Error in ', ...stepName(step, steps), `: ${brief(error ?? '', 300)}`]),
  ];
}

/** Every call failed, so nobody has looked at the alert. That breaks `quiet`, even under `on_error: continue`. */
export function allCallsFailed({ status, steps }: RunResult): boolean {
  // What a tool step saw is not a judgement, where the step that was to judge it has failed.
  const lacksJudgement = steps.some(
    ({ kind, executor, error }) => kind === 'step' && executor !== 'tool' && error !== null,
  );
  const hasAnswer = steps.some((step) => step.kind === 'step' && step.output && !(lacksJudgement && isToolRead(step)));
  return status === 'failed' && !hasAnswer;
}

function listed<T>(items: T[], toLine: (item: T) => Line): Line[] {
  return [...items.slice(0, MOST_LISTED).map(toLine), ...andMoreLines(items.length - MOST_LISTED)];
}

function summaryOf({ output }: StepResult): string {
  return typeof output?.summary === 'string' ? output.summary : '';
}

function itemOf({ item }: StepResult): string | null {
  return item === undefined ? null : itemName(item, 100);
}

/** Its path, and the items that the indexes in it stand for. */
function stepName(path: string, steps: Steps): Line {
  const items: string[] = [];
  for (let step = steps.get(path); step; step = steps.get(step.parent ?? '')) {
    const item = itemOf(step);
    if (item && item !== items[0]) items.unshift(item);
  }
  return [{ code: brief(path, 200) }, items.length > 0 ? ` (${items.join(', ')})` : ''];
}

/** A pipeline often gives a step's summary as its reason for ending. */
export function repeats(reason: string, summary: string): boolean {
  return oneLine(reason).includes(oneLine(summary).replace(/…$/, ''));
}

/** A failure's reason is an error's text. Any other may hold what a model wrote. */
export function reasonSpan({ action, reason }: EndedBy, max: number): Span {
  return action === 'fail' ? brief(reason, max) : briefMarkdown(reason, max);
}

function whyLine(ending: EndedBy, steps: Steps, isDeciding: boolean = false): Line {
  const { step, reason } = ending;
  if (step === null) return [reasonSpan(ending, 1200)];
  const isWhole = isDeciding && steps.get(step)?.kind === 'end' && reason.includes('\n');
  return [
    ...stepName(step, steps),
    ...(isWhole ? [':\n', { markdown: truncate(reason, 2000) }] : [': ', reasonSpan(ending, 1200)]),
  ];
}

function findingLines(step: StepResult | undefined, reason: string): Line[] {
  if (!step) return [];
  const { confidence, confidence_threshold: threshold, verifier } = step;
  const summary = truncate(summaryOf(step), 2000);
  const lines: Line[] = repeats(reason, summary) ? [] : [[{ markdown: summary }]];
  if (confidence !== null) {
    lines.push([`Confidence ${score(confidence, threshold)}${threshold === null ? '' : `, threshold ${threshold}`}`]);
  }
  lines.push(...cutShortLines(step.cut_short));
  if (verifier) lines.push([`Verifier ${score(verifier.confidence)}: `, briefMarkdown(verifier.summary, 600)]);
  return lines;
}

/** Failed branches first, then the lowest scores; those with no score come last. */
function weakness({ status, confidence }: StepResult): number {
  return status === 'failed' ? -1 : (confidence ?? 2);
}

function branchLines(branches: StepResult[]): Line[] {
  const room = Math.max(80, Math.min(600, Math.floor(4000 / branches.length)));
  const weakestFirst = branches.toSorted((a, b) => weakness(a) - weakness(b));
  const toLine = (branch: StepResult): Line => {
    const { confidence, status, error, verifier } = branch;
    const doubt = verifier?.confidence === confidence ? [' Verifier: ', briefMarkdown(verifier.summary, room / 2)] : [];
    const outcome = confidence === null || status === 'failed' ? status : score(confidence);
    const most = doubt.length > 0 ? room / 2 : room;
    const finding = error === null ? briefMarkdown(summaryOf(branch), most) : brief(error, most);
    const said = error || summaryOf(branch) || doubt.length > 0 ? [': ', finding, ...doubt] : [];
    return ['• ', { bold: itemOf(branch) ?? branch.step }, ` ${outcome}`, ...said];
  };
  return [[`${plural(branches.length, 'branch', 'branches')}, weakest first:`], ...listed(weakestFirst, toLine)];
}
