// "Answers like this": those whose scores lie in the same tenth.
import { plural } from '../../base/text.js';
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

export function marksIn<Mark extends ScoredMark>(marks: readonly Mark[], band: number): Mark[] {
  return marks.filter(({ score }) => bandOf(score) === band);
}

export function tallyOf(marks: readonly ScoredMark[]): Tally {
  return { marks: marks.length, right: marks.filter(({ right }) => right).length };
}

export function tallyText({ right, marks }: Tally): string {
  return `right ${right} of ${plural(marks, 'time')}`;
}
