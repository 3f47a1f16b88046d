import { z } from 'zod';
import { RUN_STATUSES, type StepResult } from '../../../engine/result.js';
import type { VerdictView } from '../../../incidents/marks/mark-view.js';
import type { RunSummary as RunView, WholeRun } from '../../../incidents/runs/run-view.js';
import { text, time, score, data, usage, cost, quotes, toolCalls, stepStatus } from './fields.js';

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
  only_answered: z.boolean().optional().describe('Its `done` says that its agent answered, and not that it acted.'),
  not_sent_because: text.optional().describe('Of a side effect whose denial ends only its item.'),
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

export const RunSummary = z.object({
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
}) satisfies z.ZodType<RunView>;

export const Run = RunSummary.extend({
  step_statuses: z.record(text, stepStatus),
  steps: z.array(step),
  usage: usage.extend({ by_model: z.record(text, usage) }),
  cost: cost.optional(),
  held: z.boolean().describe('It cannot go on until a pause ends.'),
}) satisfies z.ZodType<WholeRun>;

const rightOrWrong = z.enum(['right', 'wrong']);

export const MarkedVerdict = z.object({
  run_id: text,
  step: text,
  round: z.int(),
  score: score.describe('What its gate compared.'),
  models: z.array(text),
  verdict: rightOrWrong.describe('Wrong if any of its marks is.'),
  marks: z.array(z.object({ by: text, verdict: rightOrWrong, cause: text.nullable(), at: time })),
}) satisfies z.ZodType<VerdictView>;
