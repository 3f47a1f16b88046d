// The tool `changes`.
import { commonLabels, type Labels } from '../../../../alerts/alert.js';
import { plural } from '../../../../base/text.js';
import { notSentError } from '../../../errors.js';
import type { ToolOutput } from '../../source.js';
import { clockTime, partialNote, seriesName } from '../figures.js';
import { matchersOf } from '../promql.js';
import type { Asking, Input } from '../tool.js';
import { withoutBuckets } from './buckets.js';
import type { Period } from './movement.js';
import { movesOf } from './moves.js';
import { type Call, rank } from './rank.js';
import { readSamples } from './samples.js';
import { signalsOf } from './signals.js';

const [USUAL_AFTER, LONGEST_AFTER] = [600, 1800];
/** A sender's clock may be this far ahead of tocsin's. */
const CLOCK_SKEW = 300;
/** About what twice the latency or the CPU scores. */
const CLEAR_SCORE = 0.7;
const [SUSPECTS_SHOWN, MOVES_SHOWN] = [10, 3];

export async function changes(input: Input<'changes'>, asking: Asking): Promise<ToolOutput> {
  const { by } = input;
  const period = periodOf(input, asking.now);
  const { series, warnings, leftOut } = await readSamples(matchersOf(input.selector), by, period, asking);
  const moves = await movesOf(await signalsOf(withoutBuckets(series), by), period);
  const ranked = rank(moves, (input.calls ?? []) as Call[]);

  const common = asking.masker.value(commonLabels(series));
  const nameSeries = (labels: Labels): string => seriesName(asking.masker.value(labels), common);
  const nameOwner = (name: string): string => asking.masker.value({ [by]: name })[by] ?? '';
  const suspects = ranked.slice(0, SUSPECTS_SHOWN).map((suspect) => ({
    name: nameOwner(suspect.name),
    score: Number(suspect.score.toPrecision(3)),
    moved: suspect.moves
      .slice(0, MOVES_SHOWN)
      .map(({ move, cause }) => move.describe(nameSeries) + (cause ? `, perhaps through ${nameOwner(cause)}` : '')),
  }));

  const compared = new Set(moves.map(({ owner }) => owner)).size;
  const around = `between ${clockTime(period.at)} and ${clockTime(period.until)} UTC`;
  const doubts = [
    series.length + leftOut.length === 0 && `No series fits the selector and has the label ${by}.`,
    series.length > 0 && compared === 0 && `There are too few samples before the alert, or ${around}, to compare.`,
    leftOut.length > 0 &&
      `${plural(leftOut.length, 'metric')} with too many series went unread, such as ${leftOut[0] ?? ''}: narrow the selector.`,
    partialNote(warnings),
  ].filter(Boolean);
  const [first] = suspects;
  const among = `among ${plural(compared, 'value')} of ${by}`;
  const verdict = first && first.score >= CLEAR_SCORE ? 'is the likeliest cause' : 'moved most, though not by much';
  const finding = first
    ? `${first.name} ${verdict}: ${ranked.length} moved ${among}.`
    : compared > 0 && `Nothing moved ${around}, ${among}.`;
  const summary = [finding, ...doubts].filter(Boolean).join(' ');
  const lines = suspects.map(
    ({ name, score, moved }, index) => `${index + 1}. ${name} (${score}): ${moved.join('; ')}`,
  );
  return {
    data: { summary, suspects, ...(doubts.length > 0 && { inconclusive: doubts.join(' ') }) },
    text: [summary, ...(first ? [`Their levels ${around}, against the time before:`] : []), ...lines].join('\n'),
    evidence: suspects.map(({ name, moved }) => `${name}: ${moved[0] ?? ''}`),
  };
}

function periodOf(input: Input<'changes'>, now: number): Period {
  const at = Date.parse(input.at) / 1000;
  const until = input.until === undefined ? at + USUAL_AFTER : Date.parse(input.until) / 1000;
  if (until < at) throw notSentError('`until` is before `at`');
  if (at > now + CLOCK_SKEW) throw notSentError('`at` is in the future; it is when the alert began');
  return { at: Math.min(at, now), until: Math.min(until, at + LONGEST_AFTER, now) };
}
