import { z } from 'zod';
import type { ToolDeclarations } from './declaration.js';

export const runbooksTools = {
  read: {
    description: 'Gives a runbook as text. Only the runbooks that the config allows can be read.',
    input: z.strictObject({ url: z.string().min(1).describe("Its link, such as an alert's runbook_url.") }),
    writes: false,
  },
} satisfies ToolDeclarations;
