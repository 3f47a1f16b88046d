import { z } from 'zod';
import type { Report as ReportView } from '../../../incidents/totals/report.js';
import type { AuditView } from '../../../incidents/audit/audit-view.js';
import { AUDIT_OUTCOMES, AUDIT_WAYS } from '../../../store/audit-entry.js';
import { text, time, labels, data, cost } from './fields.js';

const waits = z.object({ count: z.int(), mean_seconds: z.number().nullable() });
const figures = z.object({
  marked_runs: z.object({ right: z.int(), wrong: z.int() }),
  cost,
  priced_runs: z.int().describe('The runs that asked a priced model.'),
  acknowledgements: waits,
  decisions: waits.describe('Approvals that were approved or rejected.'),
  expired_approvals: z.int(),
});

export const Report = z.object({
  from: z.iso.date(),
  to: z.iso.date(),
  pipelines: z.array(figures.extend({ pipeline: text })),
  total: figures,
  daily_budget: z.object({ limit: z.number(), spent_today: z.number() }).nullable(),
}) satisfies z.ZodType<ReportView>;

export const AuditEntry = z.object({
  id: text,
  at: time,
  who: text.nullable().describe('A person, or `tocsin` for a side effect. Null if it is not known.'),
  via: z.enum(AUDIT_WAYS),
  action: text,
  outcome: z.enum(AUDIT_OUTCOMES),
  reason: text.nullable().describe('Why it was not done, or what came of it.'),
  count: z.int().describe('How many refusals it stands for; otherwise 1.'),
  pipeline: text.nullable(),
  incident_id: text.nullable(),
  run_id: text.nullable(),
  title: text.nullable(),
  labels,
  details: data.describe('What was asked for, or sent.'),
}) satisfies z.ZodType<AuditView>;

export const Pause = z.object({
  id: text,
  status: z.enum(['upcoming', 'active', 'ended']),
  pipeline: text.nullable(),
  matchers: z.array(text),
  starts_at: time,
  ends_at: time.nullable(),
  reason: text.nullable(),
  by: text,
});

export const schedule = z.object({
  pipeline: text,
  cron: text,
  timezone: text,
  next_due_at: time,
  waits_for: z.enum(['pause', 'last_run']).nullable().describe('Why a time that is due has not started yet.'),
  last_due_at: time.nullable(),
  last_run_id: text.nullable(),
  incident_id: text.nullable().describe('Null unless one is open.'),
});
