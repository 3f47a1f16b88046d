// "Answers like this": those whose scores lie in the same tenth.
import type { ScoredMark } from './calibrate.js';

export const BANDS = 10;

export interface Tally {
  marks: number;
  right: number;
}

/** A score of 1 is in the last. */
export function bandOf(score: number): number {
  return Math.min(BANDS - 1, Math.floor(score * BANDS + 1e-9));
}

export function tallyOf(marks: readonly ScoredMark[], band: number): Tally {
  const alike = marks.filter(({ score }) => bandOf(score) === band);
  return { marks: alike.length, right: alike.filter(({ right }) => right).length };
}
