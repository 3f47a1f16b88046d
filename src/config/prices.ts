import { z } from 'zod';
import { text } from './keys.js';

const rate = z.number().nonnegative().max(1_000_000);

const price = z.strictObject({
  input: rate.describe('Dollars for a million tokens sent.'),
  output: rate.describe('Dollars for a million tokens answered, reasoning included.'),
  cache_read: rate.optional().describe("For a million read from the provider's cache. By default, as `input`."),
  cache_write: rate.optional().describe('For a million written to it. By default, as `input`.'),
});

export const pricesSchema = z
  .record(text, price)
  .default({})
  .describe('What models cost, by <provider>/<model>, <model>, <provider>/* or *.');
