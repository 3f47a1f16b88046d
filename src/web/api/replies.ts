// What the API answers, for its OpenAPI description. Each schema is held to the type that the code returns.
import { z } from 'zod';
import type { ApprovalView } from '../../incidents/approvals/approval-view.js';
import { ENDED_STATUSES, RUN_STATUSES, type StepResult } from '../../engine/result.js';
import { DECISIONS, type Receipt } from '../../incidents/intake/apply-update.js';
import type { ApprovedAction } from '../../incidents/approvals/outcomes.js';
import type { IncidentSummary } from '../../incidents/incident-view.js';
import type { VerdictView } from '../../incidents/marks/mark-view.js';
import type { RemarkView } from '../../incidents/remarks/remark-view.js';
import type { RunSummary, WholeRun } from '../../incidents/runs/run-view.js';
import type { Report } from '../../incidents/totals/report.js';
import { APPROVAL_STATUSES, HIDDEN_STATUSES, INCIDENT_STATUSES } from '../../store/tables.js';
import type { AuditView } from '../../incidents/audit/audit-view.js';
import { AUDIT_OUTCOMES, AUDIT_WAYS } from '../../store/audit-entry.js';
import { outageFields } from './outage-replies.js';

const text = z.string();
const time = z.iso.datetime();
const score = z.number().min(0).max(1);
const labels = z.record(text, text);
const data = z.record(text, z.unknown());
const usage = z.object({
  input_tokens: z.number(),
  output_tokens: z.number(),
  cache_read_tokens: z.number().optional().describe("The part of the input that came from the provider's cache."),
  cache_write_tokens: z.number().optional().describe('The part that was put into it.'),
});
const cost = z
  .object({
    total: z.number().nullable().describe('In dollars. Null if any call is unpriced.'),
    priced: z.number().describe('The sum of the calls that have a price.'),
    unpriced: z.array(text).describe('The models of the other calls.'),
  })
  .describe('At the prices of its time.');
const quotes = z
  .array(z.object({ text, source: text }))
  .describe("Each was found in its source: a tool's result, or `prompt`.");
const toolCalls = z.array(z.object({ name: text, input: z.unknown(), result: text.nullable(), is_error: z.boolean() }));
const stepStatus = z.enum([...ENDED_STATUSES, 'skipped', 'running', 'waiting']);

const step = z.object({
  step: text.describe('Its path, such as `per-service/0/restart`.'),
  // Described as any text, so that a new kind of entry breaks no generated client.
  kind: text as z.ZodType<StepResult['kind']>,
  parent: text.nullable(),
  status: stepStatus,
  attempts: z.int(),
  prompt: text.nullable(),
  confidence: score.nullable(),
  confidence_threshold: score.nullable(),
  output: data.nullable(),
  error: text.nullable(),
  started_at: time.nullable(),
  finished_at: time.nullable(),
  executor: text.optional(),
  item: z.unknown().optional(),
  repeat_index: z.int().optional(),
  side_effect: z.boolean().optional(),
  side_effect_outcome: z.enum(['done', 'failed', 'unknown']).optional(),
  request: data.optional(),
  model: text.optional(),
  setup: text.optional().describe("A hash of its agent's and its verifier's entries in the config."),
  usage: usage.optional(),
  cost: cost.optional(),
  tool_calls: toolCalls.optional(),
  quotes: quotes.optional(),
  cut_short: z.array(text).optional().describe('Each limit that kept its agent from seeing or doing more.'),
  verifier: z.object({ confidence: score, summary: text }).optional(),
  unverified_confidence: score.optional(),
  unverified_output: data.optional().describe("Its agent's answer, while its verifier has given none."),
  waited_ms: z.int().optional().describe('Its time in a pause, a line or a restart.'),
  track_record: z
    .object({
      min_precision: score,
      threshold: score.nullable().describe('The lowest score that has earned a pass.'),
      marks: z.int().describe('On answers that scored at least as high as this one.'),
      right: z.int(),
      missing: z.int().describe('How many more Right marks would earn this score a pass. 0: it has earned one.'),
    })
    .optional()
    .describe('What its `min_precision` gate decided by.'),
  retries: z.array(text).optional(),
}) satisfies z.ZodType<StepResult>;

const RunSummary = z.object({
  id: text,
  pipeline: text,
  pipeline_sha256: text,
  incident_id: text.nullable(),
  status: z.enum(RUN_STATUSES),
  ended_by: z
    .object({ step: text.nullable(), action: z.enum(['escalate', 'fail', 'abort', 'stop', 'cancel']), reason: text })
    .nullable(),
  confidence: score.nullable(),
  summary: text.nullable(),
  started_by: text.describe('`alert`, `schedule`, or the person who started it.'),
  created_at: time,
  started_at: time.nullable(),
  finished_at: time.nullable(),
}) satisfies z.ZodType<RunSummary>;

const Run = RunSummary.extend({
  step_statuses: z.record(text, stepStatus),
  steps: z.array(step),
  usage: usage.extend({ by_model: z.record(text, usage) }),
  cost: cost.optional(),
  held: z.boolean().describe('It cannot go on until a pause ends.'),
}) satisfies z.ZodType<WholeRun>;

const rightOrWrong = z.enum(['right', 'wrong']);

const MarkedVerdict = z.object({
  run_id: text,
  step: text,
  round: z.int(),
  score: score.describe('What its gate compared.'),
  models: z.array(text),
  verdict: rightOrWrong.describe('Wrong if any of its marks is.'),
  marks: z.array(z.object({ by: text, verdict: rightOrWrong, cause: text.nullable(), at: time })),
}) satisfies z.ZodType<VerdictView>;

const preview = z.object({
  step: text,
  executor: text,
  prompt: text.nullable(),
  config: data,
  host: text.nullable(),
  notes: z.array(text).describe('When it is sent, and what about it is known only later.'),
  last_acted_at: time.nullable().describe('When a side effect last acted on its target.'),
});

const Approval = z.object({
  id: text,
  run_id: text,
  incident_id: text,
  pipeline: text,
  status: z.enum(APPROVAL_STATUSES),
  step: text,
  prompt: text,
  quotes,
  cut_short: z.array(text).describe('What limits kept from the agents before it.'),
  previews: z.array(preview).describe('Every side effect that it lets through.'),
  preview: preview.nullable().describe('The first of them.'),
  approvers: z.array(text).nullable().describe('Null: operators only.'),
  min_approvals: z.int(),
  while_firing: labels.nullable(),
  decision: z
    .discriminatedUnion('status', [
      z.object({ status: z.literal('approved'), by: z.array(text) }),
      z.object({ status: z.literal('rejected'), by: text, comment: text.nullable() }),
      z.object({ status: z.literal('expired') }),
      z.object({ status: z.literal('withdrawn'), why: z.enum(['no_longer_firing', 'incident_closed', 'run_ending']) }),
    ])
    .nullable(),
  votes: z.array(z.object({ by: text, decision: z.enum(['approve', 'reject']), comment: text.nullable(), at: time })),
  created_at: time,
  expires_at: time,
  settled_at: time.nullable(),
}) satisfies z.ZodType<ApprovalView>;

const outcome = z.object({
  step: text,
  outcome: z.enum(['waiting', 'under_way', 'done', 'failed', 'unknown', 'not_sent']),
  reason: text.nullable(),
}) satisfies z.ZodType<ApprovedAction>;

const IncidentSummary = z.object({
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
}) satisfies z.ZodType<IncidentSummary>;

const Remark = z.object({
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

const Incident = IncidentSummary.extend({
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

const receipt = z.object({
  id: text.nullable(),
  pipeline: text.nullable(),
  decision: z.enum(DECISIONS),
  run_id: text.nullable(),
}) satisfies z.ZodType<Receipt>;

const waits = z.object({ count: z.int(), mean_seconds: z.number().nullable() });
const figures = z.object({
  marked_runs: z.object({ right: z.int(), wrong: z.int() }),
  cost,
  priced_runs: z.int().describe('The runs that asked a priced model.'),
  acknowledgements: waits,
  decisions: waits.describe('Approvals that were approved or rejected.'),
  expired_approvals: z.int(),
});

const Report = z.object({
  from: z.iso.date(),
  to: z.iso.date(),
  pipelines: z.array(figures.extend({ pipeline: text })),
  total: figures,
  daily_budget: z.object({ limit: z.number(), spent_today: z.number() }).nullable(),
}) satisfies z.ZodType<Report>;

const AuditEntry = z.object({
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

const Pause = z.object({
  id: text,
  status: z.enum(['upcoming', 'active', 'ended']),
  pipeline: text.nullable(),
  matchers: z.array(text),
  starts_at: time,
  ends_at: time.nullable(),
  reason: text.nullable(),
  by: text,
});

const schedule = z.object({
  pipeline: text,
  cron: text,
  timezone: text,
  next_due_at: time,
  waits_for: z.enum(['pause', 'last_run']).nullable().describe('Why a time that is due has not started yet.'),
  last_due_at: time.nullable(),
  last_run_id: text.nullable(),
  incident_id: text.nullable().describe('Null unless one is open.'),
});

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
