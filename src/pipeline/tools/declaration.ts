import type { z } from 'zod';

/** What is known of a built-in tool without loading its source, so that `tocsin check` can hold a step to it. */
export interface ToolDeclaration {
  /** For a model, and its first sentence for `tocsin tool`. */
  description: string;
  input: z.ZodObject;
  writes: boolean;
  /** What a write changes. Only a write that changes the same can undo it. */
  sets?: string;
}

export type ToolDeclarations = Record<string, ToolDeclaration>;
