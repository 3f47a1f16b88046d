import { z } from 'zod';
import { DECISIONS, type Receipt } from '../../../incidents/intake/apply-update.js';
import type { IncidentSummary as IncidentView } from '../../../incidents/incident-view.js';
import type { RemarkView } from '../../../incidents/remarks/remark-view.js';
import { HIDDEN_STATUSES, INCIDENT_STATUSES } from '../../../store/tables.js';
import { outageFields } from './outages.js';
import { text, time, labels, usage, cost, toolCalls } from './fields.js';
import { RunSummary } from './runs.js';
import { Approval } from './approvals.js';

export const IncidentSummary = z.object({
  id: text,
  status: z
    .enum([...INCIDENT_STATUSES, ...HIDDEN_STATUSES])
    .describe('`checking` and `checked` hold a scheduled run, and are in no list.'),
  needs_person: z.boolean().describe('tocsin has left it to people, and nobody has acknowledged it.'),
  unreported: z.boolean().describe('It is open, and its unresolved alerts are all no longer reported.'),
  pipeline: text.nullable(),
  title: text,
  summary: text,
  severity: text.nullable(),
  labels,
  sender: text,
  source: z.enum(['alertmanager', 'grafana', 'grafana_legacy', 'manual', 'schedule']),
  run_id: text.nullable(),
  no_run: z.enum(['unmatched', 'unreadable', 'queue_full', 'flapping', 'pipeline_removed', 'paused']).nullable(),
  acknowledged_by: text.nullable(),
  opened_at: time,
  last_seen_at: time,
  acknowledged_at: time.nullable(),
  closed_at: time.nullable(),
}) satisfies z.ZodType<IncidentView>;

export const Remark = z.object({
  id: text,
  kind: text.describe('`question`, `note` or `hint`.') as z.ZodType<RemarkView['kind']>,
  by: text,
  text,
  created_at: time,
  answer: z
    .object({
      text: text.nullable().describe('Markdown. Null if there is a `problem`.'),
      problem: text.nullable(),
      at: time,
      tool_calls: toolCalls,
      cut_short: z.array(text),
      model: text.optional(),
      usage: usage.optional(),
      cost: cost.optional(),
    })
    .nullable()
    .describe('Null while a question waits, and for the other kinds.'),
}) satisfies z.ZodType<RemarkView>;

export const Incident = IncidentSummary.extend({
  alerts: z.array(
    z.object({
      status: z.enum(['firing', 'resolved', 'unreported']),
      fingerprint: text,
      labels,
      annotations: labels,
      starts_at: time,
      values: z.record(text, z.number()),
      links: labels,
    }),
  ),
  ...outageFields,
  runs: z.array(RunSummary),
  approvals: z.array(Approval),
  remarks: z.array(Remark).describe('The latest 200, oldest first.'),
  messages: z.array(
    z.object({
      kind: text,
      channel: z.enum(['slack', 'webhook', 'log']),
      destination: text,
      text,
      status: z.enum(['pending', 'delivered', 'digested', 'failed']),
      error: text.nullable(),
      created_at: time,
      delivered_at: time.nullable(),
    }),
  ),
});

export const receipt = z.object({
  id: text.nullable(),
  pipeline: text.nullable(),
  decision: z.enum(DECISIONS),
  run_id: text.nullable(),
}) satisfies z.ZodType<Receipt>;
