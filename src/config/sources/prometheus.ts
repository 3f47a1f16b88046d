import { z } from 'zod';
import { httpUrl, sourceKeys } from '../keys.js';

export const prometheusSource = z.strictObject({
  ...sourceKeys,
  url: httpUrl.optional().describe('Its address, up to /api/v1.'),
  headers: z.record(z.string(), z.string()).default({}).describe('Sent with each request.'),
});
