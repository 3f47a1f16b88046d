// The rule of `min_precision`: from which score on do the marks show that answers are right often enough?
//
// Testing every score and keeping the best would give luck many tries. So scores are tested from the top down, from
// starts that are chosen without looking at which marks are right. The starts share the risk, a passed test hands its
// risk on to the next score, and a failed one loses it. All the tests that pass then hold together with 95% confidence.
import { RISK, showsRate } from './binomial.js';

export interface ScoredMark {
  /** From 0 to 1. */
  score: number;
  right: boolean;
}

/** The marks that have this score or a higher one. A gate cannot tell equal scores apart, so they are never split. */
interface Level {
  score: number;
  marks: number;
  right: number;
}

const UPPER_RISK = 0.01;

/** Null if no score has earned a pass. */
export function earnedThreshold(marks: readonly ScoredMark[], minPrecision: number): number | null {
  const levels = levelsOf(marks);
  const starts = startsOf(levels, marks.length, minPrecision);
  // Good answers at the top must not carry lower scores that were mostly wrong. Stopping early adds no risk.
  const worth = ({ right, marks }: Level): number => right - marks * Math.min(0.5, minPrecision);
  let best: Level | undefined;
  let risk = 0;
  for (const level of levels) {
    risk += starts.get(level) ?? 0;
    if (risk === 0 || !showsRate(level.right, level.marks, minPrecision, risk)) risk = 0;
    else if (!best || worth(level) >= worth(best)) best = level;
  }
  return best?.score ?? null;
}

function levelsOf(marks: readonly ScoredMark[]): Level[] {
  const sorted = marks.toSorted((a, b) => b.score - a.score);
  let right = 0;
  return sorted.flatMap((mark, index) => {
    if (mark.right) right++;
    return sorted[index + 1]?.score === mark.score ? [] : { score: mark.score, marks: index + 1, right };
  });
}

/**
 * Each with its share of the risk. The main start covers a quarter of the marks, so that one wrong answer at the
 * top does not end the search. If fewer marks could pass as well, there is a second start above it, for a step that
 * is seldom sure but then right.
 */
function startsOf(levels: Level[], total: number, minPrecision: number): Map<Level, number> {
  const couldPass = ({ marks }: Level, risk: number): boolean => showsRate(marks, marks, minPrecision, risk);
  const main = levels.find((level) => level.marks >= total / 4 && couldPass(level, RISK));
  if (!main) return new Map();
  const upper = levels.find((level) => couldPass(level, UPPER_RISK));
  if (!upper || upper.marks >= main.marks) return new Map([[main, RISK]]);
  return new Map([
    [upper, UPPER_RISK],
    [main, RISK - UPPER_RISK],
  ]);
}
