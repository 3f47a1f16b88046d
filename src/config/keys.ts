// Kinds of value that several sections of the config take.
import { z } from 'zod';

export const text = z.string().min(1);
export const httpUrl = z.url({ protocol: /^https?$/, error: 'must be a URL that starts with http:// or https://' });

/** The keys that every source has. */
export const sourceKeys = {
  name: text.optional().describe('What people call it, such as its cluster. Approvals show it.'),
  matchers: z.array(text).default([]).describe('It serves only the alerts that fit all of these.'),
};
export const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'must be the name of an HTTP header');
