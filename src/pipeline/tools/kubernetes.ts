import { z } from 'zod';
import type { ToolDeclarations } from './declaration.js';

const name = z.string().min(1);

export const kubernetesTools = {
  inspect: {
    description: 'Finds what is broken in a namespace, the likeliest root cause first.',
    input: z.strictObject({ namespace: name, pod: name.optional(), workload: name.optional() }),
    writes: false,
  },
} satisfies ToolDeclarations;
