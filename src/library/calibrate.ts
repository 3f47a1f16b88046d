import { z } from 'zod';
import { parseOrRefuse } from '../base/strict.js';
import { earnedThreshold, type ScoredMark } from '../engine/trust/calibrate.js';

const FRACTION = 'must be a number from 0 to 1';
const PRECISION = 'must be a number above 0 and below 1, such as 0.9';

/** Marks often come from a table, which has 1 and 0 for true and false. */
export const marksSchema = z.array(
  z.object({
    score: z.number(FRACTION).min(0, FRACTION).max(1, FRACTION),
    right: z.literal([true, false, 1, 0], 'must be true or false').transform(Boolean),
  }),
  'must be a list of { score, right }',
);

const argumentsSchema = z.object({
  marks: marksSchema,
  options: z.strictObject(
    { minPrecision: z.number(PRECISION).gt(0, PRECISION).lt(1, PRECISION) },
    { error: ({ code }) => (code === 'invalid_type' ? 'must be { minPrecision }' : undefined) },
  ),
});

/**
 * The score from which on the marks show, with 95% confidence, that answers are right at least `minPrecision` of the
 * time. It is null if no score has earned that. This is the rule of `min_precision` gates, over all the marks given.
 *
 * @example
 * const { threshold } = calibrate(marks, { minPrecision: 0.9 });
 * const passes = threshold !== null && score >= threshold;
 */
export function calibrate(
  marks: readonly ScoredMark[],
  options: { minPrecision: number },
): { threshold: number | null } {
  const given = parseOrRefuse(argumentsSchema, { marks, options }, (causes) => new TypeError(`calibrate: ${causes}`));
  return { threshold: earnedThreshold(given.marks, given.options.minPrecision) };
}
