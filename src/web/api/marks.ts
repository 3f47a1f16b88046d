import { z } from 'zod';
import { LIMITS } from '../../base/limits.js';
import { markRun } from '../../incidents/marks/mark.js';
import { verdictView } from '../../incidents/marks/mark-view.js';
import { found } from '../../incidents/refusal.js';
import { verdictsOfRuns } from '../../store/queries/marks.js';
import { findRun } from '../../store/queries/runs.js';
import { type Endpoint, endpoint, nothing } from './endpoint.js';

export const MARK_ENDPOINTS: Endpoint[] = [
  endpoint({
    route: 'POST /api/runs/:id/marks',
    action: 'mark',
    summary: 'Mark a verdict right or wrong, or change your mark; 409 if the run has no verdict',
    returns: 'MarkedVerdict',
    input: z.strictObject({
      verdict: z.enum(['right', 'wrong']),
      step: z.string().nullish().describe('Its path. By default the last agent step or group that has a score.'),
      // A form sends its numbers as text.
      round: z.coerce
        .number()
        .int()
        .min(0)
        .optional()
        .describe('Of a step in a `repeat`, from 0. By default its last.'),
      cause: z
        .string()
        .nullish()
        .describe(`The real cause, in up to ${LIMITS.causeChars} characters. Null removes it.`),
    }),
    answer: async ({ service, id, person, input }) =>
      verdictView(await markRun(service, id, input, person), service.masker),
  }),
  endpoint({
    route: 'GET /api/runs/:id/marks',
    summary: "A run's marked verdicts, even once the run has been removed",
    returns: 'MarkedVerdicts',
    input: nothing,
    async answer({ service: { store, masker }, id }) {
      const verdicts = await verdictsOfRuns(store, { runs: [id] });
      if (verdicts.length === 0) found(await findRun(store, { id }), `run ${id}`);
      return { items: verdicts.sort((a, b) => a.marked_at - b.marked_at).map((each) => verdictView(each, masker)) };
    },
  }),
];
