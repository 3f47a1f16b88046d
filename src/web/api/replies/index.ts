// What the API answers, for its OpenAPI description. Each schema is held to the type that the code returns.
import { z } from 'zod';
import { text, time, data } from './fields.js';
import { RunSummary, Run, MarkedVerdict } from './runs.js';
import { Approval, outcome } from './approvals.js';
import { IncidentSummary, Remark, Incident, receipt } from './incidents.js';
import { Report, AuditEntry, Pause, schedule } from './operations.js';

function pageOf(item: z.ZodType): z.ZodType {
  return z.object({ items: z.array(item), next: text.nullable() });
}

export const REPLIES = {
  Run,
  RunSummary,
  RunPage: pageOf(RunSummary),
  MarkedVerdict,
  MarkedVerdicts: z.object({ items: z.array(MarkedVerdict) }),
  Incident,
  IncidentSummary,
  Remark,
  IncidentPage: pageOf(IncidentSummary),
  Approval,
  WholeApproval: Approval.extend({ outcomes: z.array(outcome).describe('Empty unless it was approved.') }),
  ApprovalPage: pageOf(Approval),
  AuditPage: pageOf(AuditEntry),
  Report,
  Receipts: z.object({ incidents: z.array(receipt) }),
  Status: z.object({
    database: z.object({ state: z.enum(['ok', 'down', 'damaged']), error: text.nullable() }),
    paused: z.object({ by: text, at: time, reason: text.optional() }).nullable(),
    runs: z.object({ queued: z.int(), running: z.int(), held: z.int(), waiting_for: z.record(text, z.int()) }),
    pipelines: z.object({ count: z.int(), loaded_at: time, problem: text.nullable(), warnings: z.array(text) }),
    disagreeing_replicas: z.array(z.object({ host: text, started_at: time, pipelines: z.array(text) })),
    messaging: data,
    executors: z.record(text, data),
  }),
  Reloaded: z.object({ pipelines: z.array(text) }),
  Paused: z.object({ paused: z.boolean(), pause: Pause.optional() }),
  Pause,
  Pauses: z.object({ items: z.array(Pause.extend({ incidents: z.int().describe('How many it has held.') })) }),
  Schedules: z.object({ items: z.array(schedule) }),
  Error: z.object({ error: text }),
};

export type ReplyName = keyof typeof REPLIES;
