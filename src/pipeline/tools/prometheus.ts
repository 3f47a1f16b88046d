import { z } from 'zod';
import type { ToolDeclarations } from './declaration.js';

export const LONGEST_QUERY = 8000;
const MOST_CALLS = 10_000;

const name = z.string().min(1);
const selector = name.max(LONGEST_QUERY).describe('A series selector, such as {namespace="shop"}.');
const time = z.iso.datetime({ offset: true, error: 'must be a time in RFC 3339, such as 2027-01-31T03:00:00Z' });

export const prometheusTools = {
  query: {
    description: 'Runs a PromQL query, at one moment or over a range. Long results are summarised, so aggregate.',
    input: z.strictObject({
      query: name.max(LONGEST_QUERY),
      range: z
        .string()
        .regex(/^([1-9]\d*[smhdw])+$/, 'must be a duration, such as 30m or 6h')
        .optional()
        .describe('How far to look back, such as 30m; at most 7d. Without it, one moment.'),
      at: time.optional().describe('The moment, or the end of the range, in RFC 3339. By default now.'),
    }),
    writes: false,
  },
  metrics: {
    description: 'Lists the metrics there are, and their labels. Narrowed to a few, it gives label values too.',
    input: z.strictObject({
      selector: selector.optional(),
      search: name.max(200).optional().describe("Words that must all be in a metric's name."),
    }),
    writes: false,
  },
  changes: {
    description: 'Finds whose series moved when an alert began, the likeliest cause first.',
    input: z.strictObject({
      selector,
      by: name.max(200).describe('The label whose values are the suspects, such as service.'),
      at: time.describe('When the alert began, in RFC 3339.'),
      until: time.optional().describe('The end of what is compared. By default 10 minutes after `at`, or now.'),
      calls: z
        .array(z.array(z.string()).length(2, 'must be a pair, [caller, callee]'))
        .max(MOST_CALLS)
        .optional()
        .describe('[caller, callee] pairs of those values, which help to tell a cause from its victims.'),
    }),
    writes: false,
  },
} satisfies ToolDeclarations;
