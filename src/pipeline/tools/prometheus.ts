import { z } from 'zod';
import type { ToolDeclarations } from './declaration.js';

export const prometheusTools = {
  query: {
    description: 'Runs a PromQL query.',
    input: z.strictObject({ query: z.string().min(1) }),
    writes: false,
  },
} satisfies ToolDeclarations;
