// A built-in tool's input, as templates and models give it.
import type { z } from 'zod';
import { isRecord, own } from '../../base/values.js';
import type { ToolDeclaration } from './declaration.js';

const NUMERAL = /^\s*-?\d+(?:\.\d+)?\s*$/;

/** A template gives text: "3" for a number, and "" for a missing label. Only a read takes that as leaving the key out. */
export function normalizeInput({ input: schema, writes }: ToolDeclaration, given: unknown): unknown {
  if (!isRecord(given)) return given;
  const entries = Object.entries(given).flatMap(([key, value]): [string, unknown][] => {
    const field = own<z.ZodType>(schema.shape, key);
    if (!field) return [[key, value]];
    if (!writes && (value === '' || value === null) && field.safeParse(undefined).success) return [];
    if (typeof value !== 'string' || field.safeParse(value).success) return [[key, value]];
    const meant = NUMERAL.test(value) ? Number(value) : own({ true: true, false: false }, value.toLowerCase());
    const isWanted =
      meant !== undefined && !field.safeParse(meant).error?.issues.some(({ code }) => code === 'invalid_type');
    return [[key, isWanted ? meant : value]];
  });
  return Object.fromEntries(entries);
}
