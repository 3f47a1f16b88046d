// The keys of a `*.test.yaml` file. Their descriptions are what an editor shows.
import { z } from 'zod';
import { ENDED_STATUSES } from '../../engine/result.js';
import { DENIAL_KINDS } from '../../engine/side-effects/denials.js';
import { unread } from '../../base/yaml/read.js';
import { doneSteps, relatedSchema } from '../related.js';

const text = z.string().min(1);
const count = z.int().min(0);
const texts = z.record(z.string(), z.string());
const byStep = <S extends z.ZodType>(schema: S, description: string): z.ZodOptional<z.ZodRecord<z.ZodString, S>> =>
  z.record(z.string(), schema).optional().describe(description);
const turns = unread.meta({ $ref: '#/definitions/turns' });

export const verdictSchema = z.enum(['approve', 'reject', 'expire']);

export const turnSchema = z.strictObject({
  answer: z.unknown().optional().describe("An agent's answer, as a map or as raw text; or a custom executor's output."),
  response: z
    .strictObject({
      status: z.int().min(100).max(599).default(200),
      headers: texts.default({}),
      body: z.unknown().optional().describe('Text as it is, anything else as JSON.'),
    })
    .optional()
    .describe("The reply to an http step, judged by the step's accept and expect."),
  error: text.optional().describe('The call fails with this message.'),
  retryable: z.boolean().default(true).describe('Of an error: trying again could succeed.'),
  not_sent: z.boolean().default(false).describe('Of an error: the request surely never arrived.'),
  approval: verdictSchema.optional().describe('What becomes of a human step.'),
  denied: z
    .enum(DENIAL_KINDS)
    .optional()
    .describe('Why the service would not send this side effect or ask this agent, or withdraws this approval.'),
  by: z.array(text).min(1).optional().describe('Who approves or rejects. Each must be one of its approvers.'),
  comment: text.optional().describe('Of a rejection.'),
  after_seconds: z.number().min(0).default(0).describe('How long it takes, in virtual time.'),
  tool_calls: z
    .array(
      z.strictObject({
        name: text.describe('Such as kubernetes/logs.'),
        input: z.unknown().default({}),
        result: z.string().default('').describe('What the tool gave.'),
        is_error: z.boolean().default(false),
      }),
    )
    .optional()
    .describe("The tools that the agent called. Its answer's quotes are checked against their results."),
  tokens: count.optional().describe("What the call spends of the pipeline's budget."),
  cost: z
    .union([z.number().min(0), z.literal('unpriced')], 'must be an amount of dollars, or unpriced')
    .optional()
    .describe('The same in dollars. By default nothing.'),
  verifier: turns.optional().describe("What the step's verifier says to this answer."),
});

const pieces = z.array(text).min(1);
const wordingRules = z.strictObject({
  contains: pieces.optional().describe('Each of these stands in it.'),
  lacks: pieces.optional().describe('None of these stands in it.'),
  equals: z.string().optional().describe('All of it.'),
});
const wording = z.union([text, pieces, wordingRules]);
const request = z.record(z.string(), z.unknown());

const message = z.strictObject({
  kind: z.enum(['approval', 'note', 'escalation', 'failure', 'abort', 'ending', 'unmatched']).optional(),
  channel: z.enum(['slack', 'webhook', 'log']).optional(),
  to: text.optional().describe('The Slack channel.'),
  mention: z.array(text).optional().describe('Everyone whom it mentions.'),
  text: wording.optional().describe('Text that stands in it.'),
  request: request.optional().describe("Keys of a webhook's request."),
  count: count.optional().describe('How many such messages there are. By default at least one.'),
});

const expectations = z.strictObject({
  route: pieces.optional().describe('The pipeline that the alert starts, or "none", or "ignored".'),
  status: z.enum(ENDED_STATUSES).optional().describe("The run's status."),
  ended_by: z
    .strictObject({
      step: text.optional(),
      action: z.enum(['escalate', 'fail', 'abort', 'stop', 'cancel']).optional(),
      reason: wording.optional().describe('Text that stands in it.'),
    })
    .nullish()
    .describe('What ended the run; null if it reached its end.'),
  steps: byStep(z.enum([...ENDED_STATUSES, 'skipped', 'not_reached']), "Each step's status."),
  calls: byStep(count, 'How often each step is called or asked. 0: never.'),
  prompts: byStep(wording, "Text that stands in each step's prompt."),
  requests: byStep(request, "Keys of each step's rendered executor_config, with ${VAR} as it is written."),
  messages: z.array(message).optional().describe('Messages that are sent.'),
});

const alertChanges = {
  resolves_after_seconds: z.number().min(0).optional().describe('When it resolves, in virtual time.'),
  silenced_after_seconds: z.number().min(0).optional().describe('When it is silenced in Alertmanager.'),
};

const alert = z.strictObject({
  ...alertChanges,
  labels: texts,
  annotations: texts.optional(),
  starts_at: z.iso.datetime({ offset: true, error: 'must be a time such as 2027-01-01T00:00:00Z' }).optional(),
  values: z.record(z.string(), z.number()).optional(),
});

const earlierIncident = z.strictObject({
  incident_id: text.default('earlier'),
  opened_at: text.default('2026-12-31T00:00:00.000Z'),
  closed_at: text.nullable().default('2026-12-31T01:00:00.000Z'),
  verdict: z.string().nullable().default(null),
  confidence: z.number().min(0).max(1).nullable().default(null),
  status: z.enum(ENDED_STATUSES).nullable().default('completed'),
  mark: z.enum(['right', 'wrong']).nullable().default(null),
  marks: z.strictObject({ right: count.default(0), wrong: count.default(0) }).prefault({}),
  cause: z.string().nullable().default(null),
  actions: doneSteps,
});

const setting = {
  alert: alert.optional().describe('The alert that fires.'),
  alerts: z.array(alert).min(1).optional().describe('The alerts of one group.'),
  alert_file: text.optional().describe('A saved webhook body, relative to this file.'),
  pipeline: text.optional().describe('Runs this pipeline, wherever the alert is routed.'),
  mode: z.enum(['live', 'shadow']).optional().describe("In place of the pipeline's and the config's."),
  env: texts.default({}).describe('Values for ${VAR}. Those left out get stand-ins.'),
  ...alertChanges,
  cancelled_after_seconds: z.number().min(0).optional().describe('When a person cancels the run.'),
  marks: byStep(
    z.array(z.strictObject({ score: z.number().min(0).max(1), right: count.default(0), wrong: count.default(0) })),
    'For each step or group with a min_precision, how many Right and Wrong marks it has at each score.',
  ),
  history: z.array(earlierIncident).optional().describe('The earlier incidents that templates get, the latest first.'),
  related: relatedSchema.optional().describe('The other incidents of its outage, as templates get them.'),
  script: byStep(turns, 'What each step is answered.'),
};

const test = z.strictObject({
  name: text.describe('What this test shows.'),
  ...setting,
  expect: expectations.prefault({}).describe('What must come of it.'),
});

export const testFileSchema = z.strictObject({
  ...setting,
  tests: z.array(test).describe('Keys beside this list hold for each test that does not set its own.'),
});

export type TestKeys = z.output<typeof test>;
export type ExpectedMessage = z.output<typeof message>;
export type Wording = z.output<typeof wording>;
