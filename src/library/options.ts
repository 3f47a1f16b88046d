// Types do not reach a caller in JavaScript, whose misspelled `signal` would leave a run with no way to stop it.
import { z } from 'zod';
import { misspelledKey } from '../alerts/alert.js';
import { suggest } from '../base/nearest.js';
import { parseOrRefuse } from '../base/strict.js';
import { isRecord } from '../base/values.js';
import { pricesSchema } from '../config/prices.js';
import type { Pipeline } from '../pipeline/types.js';
import { precisionGates } from '../pipeline/walk.js';
import { marksSchema } from './calibrate.js';

const map = z.custom<Record<string, unknown>>(
  (value) => isRecord(value) && !(Symbol.iterator in value),
  'must be an object',
);
const callable = z.custom((value) => typeof value === 'function', 'must be a function');

// A sender's alert may be passed as it is, with whatever else it holds.
const alert = z.looseObject({ labels: map.nullish(), annotations: map.nullish() }).superRefine((given, context) => {
  const isEmpty = !('labels' in given || 'annotations' in given) && Object.keys(given).length > 0;
  const mistake = misspelledKey(given) ?? (isEmpty ? 'must be one alert, as { labels, annotations }' : undefined);
  if (mistake) context.addIssue(mistake);
});

const optionsSchema = z.strictObject({
  alert: alert.nullish(),
  input: z.string().nullish(),
  executors: z
    .record(z.string(), callable)
    .refine((executors) => !('human' in executors), 'a human step is decided by the approve option')
    .nullish(),
  approve: callable.nullish(),
  signal: z.custom((value) => isRecord(value) && 'aborted' in value, 'must be an AbortSignal').nullish(),
  marks: z.record(z.string(), marksSchema).nullish(),
  prices: pricesSchema.nullish(),
  env: map.optional(),
  steps_dir: z.string().min(1).nullish(),
  sources: map.nullish(),
  mcp_servers: map.nullish(),
  tls: z.strictObject({ ca_file: z.string().min(1).nullish() }).nullish(),
});

/** Throws a `TypeError` that names what is not understood. */
export function checkOptions(options: unknown): void {
  parseOrRefuse(optionsSchema, options, (causes) => new TypeError(`the options of runPipeline: ${causes}`));
}

export function checkMarkedNames(names: string[], { steps }: Pipeline): void {
  for (const name of names) {
    const gated = precisionGates(steps).map((entry) => entry.name);
    if (gated.includes(name)) continue;
    throw new TypeError(`the options of runPipeline: marks: no "${name}" has a min_precision${suggest(name, gated)}`);
  }
}
