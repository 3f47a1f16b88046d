// The incidents that `tocsin test` and `tocsin run` give as `related`. What the API says of an incident's fits.
import { z } from 'zod';
import { parseYaml, read, readTextFile } from '../base/yaml/index.js';
import type { RelatedIncident } from '../engine/related.js';
import { RUN_STATUSES } from '../engine/result.js';

const text = z.string();
const texts = z.record(text, text).default({});
const BEGAN_AT = '2027-01-01T00:00:00.000Z';

export const doneSteps = z
  .array(z.strictObject({ step: text, outcome: z.enum(['done', 'failed', 'unknown']) }))
  .default([]);

export const relatedSchema = z.array(
  z.strictObject({
    incident_id: text.default('related'),
    pipeline: text.nullable().default(null),
    status: text.default('open'),
    began_at: text.default(BEGAN_AT),
    title: text.default(''),
    summary: text.default(''),
    severity: text.nullable().default(null),
    labels: texts,
    alerts: z
      .array(
        z.strictObject({
          status: text.default('firing'),
          labels: texts,
          annotations: texts,
          starts_at: text.default(BEGAN_AT),
        }),
      )
      .default([]),
    finding: text.nullable().default(null),
    confidence: z.number().min(0).max(1).nullable().default(null),
    run_status: z.enum(RUN_STATUSES).nullable().default(null),
    actions: doneSteps,
  }),
);

/** The incidents of `--related FILE`. */
export function readRelatedOption(path: string): RelatedIncident[] {
  const root = parseYaml(readTextFile(path));
  const related = read(root, relatedSchema);
  root.source.throwIfAnyProblem();
  return related;
}
