import { z } from 'zod';
import { suggest } from './nearest.js';
import { truncate } from './text.js';

/** Throws what `refuse` makes of all that is wrong with `raw`. An unknown key is told what it may have meant. */
export function parseOrRefuse<T>(schema: z.ZodType<T>, raw: unknown, refuse: (causes: string) => Error): T {
  const parsed = schema.safeParse(raw, { error: explainUnknownKeys });
  if (parsed.success) return parsed.data;
  const causes = parsed.error.issues.map(({ path, message }) => (path.length ? `${path.join('.')}: ` : '') + message);
  throw refuse(causes.join('; '));
}

function explainUnknownKeys(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== 'unrecognized_keys') return undefined;
  const [key = ''] = issue.keys;
  const valid = issue.inst instanceof z.ZodObject ? Object.keys(issue.inst.shape) : [];
  return `unknown key "${truncate(key, 100)}"${valid.length > 0 ? suggest(key, valid) : '; it takes none'}`;
}
