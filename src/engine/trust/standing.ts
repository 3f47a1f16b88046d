// Where one answer stands in the track record of its step.
import { LIMITS } from '../../base/limits.js';
import { plural } from '../../base/text.js';
import { earnedThreshold, type ScoredMark } from './calibrate.js';
import { tallyOf, tallyText } from './bands.js';

export interface StandingQuestion {
  /** The path of the step or group, and its name as written. */
  step: string;
  name: string;
  /** `recordKeyOf` its pipeline, prompt and models. */
  record: string;
  score: number;
  minPrecision: number;
}

/** What a `min_precision` gate decided by. It is stored in journals and results. */
export interface Standing {
  min_precision: number;
  /** The lowest score that has earned a pass; null if none has. */
  threshold: number | null;
  /** The marks on answers that scored at least as high as this one, and how many of them were right. */
  marks: number;
  right: number;
  /** How many more Right marks at this score would earn it a pass. 0: it has earned one. */
  missing: number;
}

/** `marks` has the latest first. */
export function standingOf(marks: readonly ScoredMark[], question: StandingQuestion): Standing {
  const { score, minPrecision } = question;
  const latest = marks.slice(0, LIMITS.recordMarks);
  const threshold = earnedThreshold(latest, minPrecision);
  const missing = score >= (threshold ?? Infinity) ? 0 : missingMarks(latest, score, minPrecision);
  const asHigh = tallyOf(latest.filter((mark) => mark.score >= score));
  return { min_precision: minPrecision, threshold, ...asHigh, missing };
}

/** How many Right marks at a score that has not earned a pass would earn it one. They push out the oldest. */
export function missingMarks(latest: readonly ScoredMark[], score: number, minPrecision: number): number {
  let [tooFew, enough]: [number, number] = [0, LIMITS.recordMarks];
  while (enough - tooFew > 1) {
    const count = (tooFew + enough) >> 1;
    const marks = [...new Array<ScoredMark>(count).fill({ score, right: true }), ...latest];
    if (score >= (earnedThreshold(marks.slice(0, LIMITS.recordMarks), minPrecision) ?? Infinity)) enough = count;
    else tooFew = count;
  }
  return enough;
}

/** `score` is the answer's, as it is shown. */
export function whyNotEarned({ min_precision, threshold, marks, right, missing }: Standing, score: string): string {
  const record =
    marks > 0
      ? `answers scoring that high were ${tallyText({ right, marks })}`
      : 'no answer scoring that high has been marked for this prompt and model';
  const lacking = `${plural(missing, 'more mark is', 'more marks are')} missing, if all say Right`;
  const earned = threshold === null ? '' : `. Scores from ${threshold} have earned it`;
  return `confidence ${score} has not earned min_precision ${min_precision}: ${record}; ${lacking}${earned}`;
}
