// The keys of the pipeline language. Their descriptions are what an editor shows.
import { z } from 'zod';
import { LIMITS } from '../base/limits.js';
import { unread } from '../base/yaml/read.js';
import { while_firing } from './executor-schemas.js';
import { mention } from './people.js';

export const DEFAULT_THRESHOLD = 0.75;
/** What a whole track record of Right marks shows with 95% confidence. */
const HIGHEST_PRECISION = 0.985;

const text = z.string().min(1);
const count = z.int().positive();
const score = z.number().min(0).max(1);
const seconds = z.number().positive();
const entries = z.array(unread.meta({ $ref: '#/definitions/entry' }));
const steps = entries.min(1).describe('The entries to run.');

const common = {
  name: text.optional().describe('Unique in the file. By default <kind>-<n>.'),
  when: text.optional().describe('An expression. If it is false, the entry is skipped.'),
  weight: z.number().positive().default(1).describe("A branch's share of a weighted_average."),
};

const on_abort = text.default('notify').describe('The notifications entry that an abort sends.');

const gate = {
  confidence_threshold: score.optional().describe("The lowest score that passes: 0.75, or the enclosing group's."),
  min_precision: z
    .number()
    .positive('must be above 0, such as 0.9')
    .max(
      HIGHEST_PRECISION,
      `must be at most ${HIGHEST_PRECISION}, which is all that ${LIMITS.recordMarks} marks can show; write 90% as 0.9`,
    )
    .optional()
    .describe('Pass only scores whose marks show that they are right this often. It replaces the default threshold.'),
  on_low_confidence: z
    .enum(['escalate', 'abort', 'proceed'])
    .default('escalate')
    .describe('What a score below the threshold does.'),
  on_abort,
};

const target = {
  executor: text.describe('gateway, openclaw, agent, tool, http, human, or a custom executor.'),
  executor_config: unread.optional().describe("The executor's settings. Strings are templates, and ${VAR} expands."),
};

const verifier = z.strictObject({
  ...target,
  trigger: z
    .strictObject({
      always: z.boolean().optional().describe('Verify every answer. This is the default.'),
      confidence_below: score.optional().describe('Verify only answers that score below this.'),
    })
    .optional()
    .describe('Which answers are verified.'),
});

const guardrail = z.strictObject({
  expect: text.optional().describe('An expression over `output`. If it is false, the step is asked again.'),
  feedback: z.string().optional().describe('A template that is added to the prompt when it is asked again.'),
  max_retries: z.int().nonnegative().default(2).describe('How often it is asked again, or to restate its answer.'),
});

const work = {
  ...target,
  prompt_template: z.string().optional().describe('What the agent or the approver is asked.'),
  on_error: z.enum(['stop', 'continue', 'retry']).default('stop').describe('What an error does.'),
  max_retries: z.int().nonnegative().optional().describe('Extra attempts: 3 under `retry`, else 0.'),
  retry_delay_seconds: z.number().nonnegative().default(1).describe('The first wait. It doubles, up to 60 s.'),
  guardrail: guardrail.prefault({}).describe('A test that the output must pass.'),
  grounding: z
    .enum(['optional', 'required'])
    .default('optional')
    .describe("`required`: the answer passes no gate without a quote from a tool's result."),
  verifier: verifier.optional().describe('A second opinion. The lower score counts.'),
  ignore_proceed: z.boolean().default(false).describe('Go on even if the answer has `proceed: false`.'),
  side_effect: z
    .boolean()
    .optional()
    .describe('True: it changes something, so it is never sent twice. False: it only reads.'),
  while_firing,
  target: text.optional().describe('A template that names what a side effect acts on. By default its request.'),
  cooldown_seconds: z
    .number()
    .nonnegative()
    .default(600)
    .describe('Unapproved, it escalates if another run acted on its target this recently. 0 lifts the limit.'),
  max_per_hour: z
    .int()
    .nonnegative()
    .default(10)
    .describe('Unapproved, it escalates once the step has sent this many in an hour. 0 lifts the limit.'),
  undoes: text.optional().describe('An earlier side effect. This one is sent only if that was, resolved or not.'),
};

export const stepSchema = z.strictObject({
  ...common,
  name: text.describe('Unique in the file. Later steps read its output as steps.<name>.'),
  ...work,
  ...gate,
  timeout_seconds: seconds.optional().describe('For each attempt, or for an approval.'),
});

const max_concurrency = count.optional().describe('How many may run at once.');

const group = {
  ...common,
  ...gate,
  join: z
    .enum(['all_must_pass', 'any_must_pass', 'weighted_average'])
    .default('all_must_pass')
    .describe("The group's score: its lowest branch's, its highest, or their mean."),
  on_failure: z
    .enum(['fail_fast', 'fail_all', 'partial_ok'])
    .optional()
    .describe("What a branch's error does: fail_all, or partial_ok under any_must_pass."),
  max_concurrency,
  timeout_seconds: seconds.optional().describe('Bounds each whole branch.'),
};

const iteration = {
  over: z
    .union([text, z.array(z.unknown())])
    .describe('A list, an expression that gives one, or a template that prints one.'),
  as: text.default('item').describe("The item's variable."),
};

const maxItems = (most: number): z.ZodDefault<z.ZodInt> => count.default(most).describe('A longer list is an error.');

const fanOut = {
  ...group,
  ...iteration,
  max_items: maxItems(20),
  on_empty: z.enum(['complete', 'skip', 'abort']).default('complete').describe('What an empty list does.'),
};

const ownErrors = {
  ...common,
  on_error: z.enum(['stop', 'continue']).default('stop').describe("What this entry's own error does."),
};

export const WORK_KEYS = Object.keys(work);

export const oneStepFanOutSchema = z.strictObject({ ...fanOut, ...work });

export const entrySchemas = {
  parallel: z.strictObject({ ...group, steps }).describe('Runs its steps at once and joins their scores.'),
  fan_out: z.strictObject({ ...fanOut, steps }).describe('Runs a branch for each item and joins their scores.'),
  loop: z
    .strictObject({
      ...ownErrors,
      ...iteration,
      steps,
      max_items: maxItems(1000),
      parallel: z.boolean().default(false).describe('Run the items at once.'),
      max_concurrency,
    })
    .describe('Runs its steps for each item, with no join.'),
  if: z
    .strictObject({
      ...ownErrors,
      condition: text.describe('An expression.'),
      then: entries.describe('Runs if the condition is true.'),
      else: entries.optional().describe('Runs if it is false.'),
    })
    .describe('Takes one of two ways.'),
  route: z
    .strictObject({
      ...ownErrors,
      on: text.describe('An expression. Its value, as text, picks the case.'),
      cases: z.record(z.string(), entries).describe('The entries to run for each value.'),
      default: entries.optional().describe('Runs if no case matches. Without it, that is an error.'),
    })
    .describe('Takes one of several ways.'),
  repeat: z
    .strictObject({
      ...ownErrors,
      steps,
      until: text.describe('An expression, tested after each round.'),
      max_iterations: count.default(5).describe('Running out of rounds is an error.'),
      delay_seconds: z.number().nonnegative().default(0).describe('The wait between rounds.'),
    })
    .describe('Runs its steps until a condition holds.'),
  end: z
    .strictObject({
      ...common,
      status: z.enum(['escalated', 'aborted', 'stopped']).describe('How the run ends.'),
      reason: z.string().optional().describe('A template that says why.'),
      on_abort,
    })
    .describe('Ends the run on purpose.'),
};

export const useSchema = z.strictObject({
  ...common,
  name: text
    .optional()
    .describe("Unique in the file; its steps are called <name>.<step>. By default the shared file's name."),
  use: text.describe('A file in steps_dir, without .yaml. Its steps run here.'),
  with: z.record(text, z.unknown()).default({}).describe("Values for the file's params. Text may be a template."),
});

export const sharedFileSchema = z.strictObject({
  description: z.string().optional().describe('What these steps are for.'),
  params: z
    .record(text, z.unknown())
    .default({})
    .describe('Names that the steps read as {{ name }}, each with its default, or null if it must be given.'),
  steps,
});

export type Kind = keyof typeof entrySchemas;
export type Keys<K extends Kind> = z.output<(typeof entrySchemas)[K]>;

const notification = z.strictObject({
  channel: z.enum(['slack', 'webhook', 'log']).describe('`slack` replaces the built-in text; the others add to it.'),
  when: text.optional().describe('An expression. If it is false, this item is left out.'),
  template: z.string().optional().describe('The message. By default the built-in one.'),
  config: unread.meta({ $ref: '#/definitions/webhook' }).optional().describe("A webhook's request."),
});

export const notificationsSchema = z
  .record(text, z.union([notification, z.array(notification)]))
  .default({})
  .describe(
    'Messages by cause: escalate, notify, failure, complete, approval, acknowledged, resolved, or a name that an on_abort uses.',
  );

export const modeSchema = z.enum(['live', 'shadow']);

export const pipelineSchema = z.strictObject({
  name: text.optional().describe("By default the file's name."),
  description: z.string().default('').describe('What the pipeline is for.'),
  trigger: z
    .strictObject({
      match: z
        .record(text, z.array(z.string()).min(1, 'has no value; write "" for a label that must be missing'))
        .default({})
        .describe('Labels, each with a value or a list of values.'),
      matchers: z.array(text).default([]).describe("Matchers in Alertmanager's syntax."),
      priority: z.number().default(0).describe('Of the pipelines that match, the highest wins.'),
    })
    .optional()
    .describe('Which alerts start it. {} matches all; with no trigger, no alert starts it.'),
  schedule: z
    .strictObject({
      cron: text.describe('Minute, hour, day, month and weekday, such as "30 2 * * *". Seconds may go in front.'),
      timezone: text.default('UTC').describe('A name such as Europe/Berlin.'),
      labels: z.record(text, z.string()).default({}).describe('The labels that its runs see, as those of an alert.'),
    })
    .optional()
    .describe('Starts it at each due time. A run that does not pass is an incident, which the next pass resolves.'),
  mode: modeSchema.optional().describe("`shadow` triages but never asks or acts. By default the config's."),
  slack: z
    .strictObject({
      channel: text.optional().describe('Where its incidents are posted.'),
      mention: z.array(mention).optional().describe('Who is named when a person is needed.'),
      quiet: z.boolean().default(false).describe('Post nothing until a person is needed.'),
    })
    .prefault({})
    .describe("Overrides the config's Slack settings."),
  vars: z.record(text, z.unknown()).default({}).describe('Constants that templates read by name.'),
  steps,
  notifications: notificationsSchema,
  escalate_after_seconds: seconds.optional().describe('Escalate if nobody has reacted by then.'),
  budget: z
    .strictObject({
      max_tokens: count.optional().describe('Once it is passed, the run escalates.'),
      max_cost: z
        .number()
        .positive()
        .optional()
        .describe("In dollars, by the config's `prices`. Once it is passed, or a call is unpriced, the run escalates."),
    })
    .prefault({})
    .describe('What one run may spend.'),
});
