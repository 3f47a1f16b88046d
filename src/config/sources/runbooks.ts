import { z } from 'zod';
import { httpUrl, sourceKeys, text } from '../keys.js';

export const runbooksSource = z.strictObject({
  ...sourceKeys,
  allow: z.array(httpUrl).default([]).describe('URL prefixes. Nothing outside them is fetched.'),
  dir: text.optional().describe('A folder of runbooks, found by the end of their link.'),
});
