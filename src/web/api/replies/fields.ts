import { z } from 'zod';
import { ENDED_STATUSES } from '../../../engine/result.js';

export const text = z.string();
export const time = z.iso.datetime();
export const score = z.number().min(0).max(1);
export const labels = z.record(text, text);
export const data = z.record(text, z.unknown());
export const usage = z.object({
  input_tokens: z.number(),
  output_tokens: z.number(),
  cache_read_tokens: z.number().optional().describe("The part of the input that came from the provider's cache."),
  cache_write_tokens: z.number().optional().describe('The part that was put into it.'),
});
export const cost = z
  .object({
    total: z.number().nullable().describe('In dollars. Null if any call is unpriced.'),
    priced: z.number().describe('The sum of the calls that have a price.'),
    unpriced: z.array(text).describe('The models of the other calls.'),
  })
  .describe('At the prices of its time.');
export const quotes = z
  .array(z.object({ text, source: text }))
  .describe("Each was found in its source: a tool's result, or `prompt`.");
export const toolCalls = z.array(
  z.object({ name: text, input: z.unknown(), result: text.nullable(), is_error: z.boolean() }),
);
export const stepStatus = z.enum([...ENDED_STATUSES, 'skipped', 'running', 'waiting']);
