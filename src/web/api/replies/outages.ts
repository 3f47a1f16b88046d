// What the API says of an incident's outage.
import { z } from 'zod';
import type { RelatedIncident } from '../../../engine/related.js';
import { RUN_STATUSES } from '../../../engine/result.js';
import type { OutageView } from '../../../incidents/outages/related.js';
import { labels, text, time } from './fields.js';

const outage = z.object({
  id: text.describe('That of its first incident.'),
  labels: labels.describe('Those of `correlate.by` that its incidents have.'),
  incidents: z.int(),
  open_incidents: z.int(),
}) satisfies z.ZodType<OutageView>;

const related = z.object({
  incident_id: text,
  pipeline: text.nullable(),
  status: text,
  began_at: time,
  title: text,
  summary: text,
  severity: text.nullable(),
  labels,
  alerts: z.array(z.object({ status: text, labels, annotations: labels, starts_at: time })),
  finding: text.nullable(),
  confidence: z.number().nullable(),
  run_status: z.enum(RUN_STATUSES).nullable(),
  actions: z.array(z.object({ step: text, outcome: z.enum(['done', 'failed', 'unknown']) })),
}) satisfies z.ZodType<RelatedIncident>;

export const outageFields = {
  outage: outage.nullable().describe('Null unless `correlate` has given it one.'),
  related: z.array(related).describe("The outage's other incidents, as templates get them."),
};
