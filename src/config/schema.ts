// The keys of the config file. Their descriptions are what an editor shows.
import { z } from 'zod';
import { approver, mention, NO_APPROVERS } from '../pipeline/people.js';
import { modeSchema, notificationsSchema } from '../pipeline/schema.js';
import { authSchema } from './auth.js';
import { headerName, httpUrl, text } from './keys.js';
import { pricesSchema } from './prices.js';
import { sourcesShape } from './sources/index.js';

const count = z.int().positive();
const seconds = z.number().nonnegative();
const names = z.array(text);
const textMap = z.record(z.string(), z.string());
const socketUrl = z.url({ protocol: /^wss?$/, error: 'must be a URL that starts with ws:// or wss://' });
const callsAtOnce = (most: number): z.ZodDefault<z.ZodInt> => count.default(most).describe('Calls in flight at once.');

function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodPrefault<z.ZodObject<Shape, z.core.$strict>> {
  const object = z.strictObject(shape);
  return object.prefault({} as z.input<typeof object>);
}

const gateway = z.strictObject({
  url: socketUrl.default('ws://127.0.0.1:18780/rpc').describe('Its WebSocket address.'),
  token: text.optional().describe('The token that it expects.'),
  max_concurrency: callsAtOnce(10),
  allow_plaintext: z.boolean().default(false).describe('Lets ws:// go to a public address.'),
  read_only_agents: names
    .default([])
    .describe("Agents that change nothing, or '*'. An interrupted call to one is repeated."),
});

const openclaw = gateway.extend({
  url: socketUrl.default('ws://127.0.0.1:18789').describe('Its WebSocket address.'),
  max_concurrency: callsAtOnce(8),
});

const provider = z.strictObject({
  type: z
    .enum(['anthropic', 'openai', 'google', 'azure', 'bedrock', 'openai_compatible'])
    .describe('The API that it speaks.'),
  api_key: text.optional().describe('Its API key.'),
  base_url: httpUrl.optional().describe('Its address. Required for azure and openai_compatible.'),
  headers: z.record(headerName, z.string()).default({}).describe('Sent with each request, and kept secret.'),
  api_version: text
    .optional()
    .describe('For azure: a dated version of Chat Completions, in place of the Responses API.'),
  region: z
    .string()
    .regex(/^[a-z\d-]+$/, 'must be an AWS region, such as eu-west-1')
    .optional()
    .describe('For bedrock: its AWS region.'),
  access_key_id: text.optional().describe('For bedrock. Without it or an api_key, AWS credentials are found as usual.'),
  secret_access_key: text.optional().describe('Goes with access_key_id.'),
  session_token: text.optional().describe('Goes with a temporary access_key_id.'),
  max_concurrency: callsAtOnce(8),
});

const mcpServer = z.strictObject({
  command: text.optional().describe('A program to start.'),
  args: z.array(z.string()).default([]).describe("The program's arguments."),
  env: textMap.default({}).describe("The program's environment."),
  url: httpUrl.optional().describe('The address of a running server, in place of `command`.'),
  headers: textMap.default({}).describe('Sent with each request to `url`.'),
  read_only: z
    .boolean()
    .default(false)
    .describe('It cannot write, so `*` also offers the tools that it does not mark.'),
});

const agent = z.strictObject({
  model: text.describe('<provider>/<model>.'),
  instructions: z.string().default('').describe('Its system prompt.'),
  tools: names.default([]).describe('Tools that only read, as <server>/<tool> or <server>/*.'),
  write_tools: names.default([]).describe('Offered only in a step that says `side_effect: true`.'),
  options: z
    .record(text, z.unknown())
    .default({})
    .describe('Fields for each request to its model, such as `temperature` or `reasoning_effort`.'),
  max_turns: count.default(20).describe('The most model calls in one step.'),
});

export const configSchema = z.strictObject({
  mode: modeSchema.default('live').describe('`shadow` triages but never asks or acts.'),
  server: section({
    host: text.default('127.0.0.1').describe('The address to listen on.'),
    port: z.int().min(0).max(65535).default(8480).describe('The port to listen on.'),
    public_url: httpUrl.optional().describe('Where people reach the console, for links in messages.'),
    max_body_bytes: count.default(16_777_216).describe('A larger webhook body is refused.'),
    shutdown_grace_seconds: seconds.default(25).describe('How long calls in flight may take to finish on SIGTERM.'),
  }).describe('The HTTP server.'),
  tls: section({
    ca_file: text.optional().describe("A PEM file of CAs to trust besides Node's own."),
  }).describe('For every outgoing connection.'),
  database: section({
    url: z
      .string()
      .regex(/^(?:sqlite:.|postgres(?:ql)?:\/\/)/, 'must be sqlite:<path>, or start with postgres://')
      .default('sqlite:../data/tocsin.db')
      .describe('sqlite:<path>, or a postgres:// URL.'),
  }).describe('Where everything is stored.'),
  pipelines_dir: text.default('../pipelines').describe('The folder of pipeline files.'),
  steps_dir: text.default('../steps').describe('The folder of shared steps, which pipelines name with `use`.'),
  plugins: names.default([]).describe('Modules that export `executors`.'),
  auth: authSchema.optional().describe('Without it, and on SQLite, the first start makes a token of each kind.'),
  executors: section({
    gateway: gateway.optional().describe('An agent gateway.'),
    openclaw: openclaw.optional().describe('An OpenClaw gateway.'),
  }).describe('Where agent steps are sent.'),
  providers: z.record(text, provider).default({}).describe('Model providers for the built-in agents, by name.'),
  sources: section(sourcesShape).describe('Built-in tool servers, for agents and `executor: tool`.'),
  mcp_servers: z.record(text, mcpServer).default({}).describe('Tool servers for the built-in agents, by name.'),
  agents: z.record(text, agent).default({}).describe('What `executor: agent` can name.'),
  chat: section({
    agent: text.optional().describe('The one of `agents` that answers. It gets only the tools that are known to read.'),
    budget: section({
      max_cost: z.number().positive().default(0.5).describe('In dollars.'),
      max_tokens: count.default(200_000).describe('Input and output together.'),
    }).describe('For each question. Past it, the agent must answer with what it has.'),
    timeout_seconds: seconds.positive().default(180).describe('For each question.'),
  }).describe("Questions, in an incident's thread or on its page."),
  prices: pricesSchema,
  budget: section({
    daily_cost: z
      .number()
      .positive()
      .optional()
      .describe('Dollars in a UTC day. Past it, only alerts of rank 1 (critical) still get agents.'),
  }).describe('What all runs together may spend on models.'),
  redact: section({
    labels: names.default([]).describe('Labels whose values are masked.'),
    patterns: names.default([]).describe('RE2 patterns whose matches are masked.'),
  }).describe('What is masked in prompts, tool results and records.'),
  slack: section({
    bot_token: text.optional().describe('xoxb-...; without it, messages go to the log and the console.'),
    app_token: text.optional().describe('xapp-...; clicks arrive by Socket Mode.'),
    signing_secret: text.optional().describe('Clicks arrive at POST /slack/events.'),
    api_url: httpUrl.optional().describe("Another address for Slack's API."),
    channel: text.default('#incidents').describe('Where incidents are posted, unless their pipeline says otherwise.'),
    mention: z.array(mention).default([]).describe('Who is named when a person is needed.'),
  }).describe('The Slack app.'),
  approvals: section({
    approvers: z
      .array(approver)
      .min(1, NO_APPROVERS)
      .optional()
      .describe('Slack member and group ids, and operator:<name>. By default, operators only.'),
  }).describe('Defaults for human steps.'),
  notifications: notificationsSchema,
  ignore: names.default([]).describe('Matchers. An alert that fits one entry is counted and dropped.'),
  alertmanager: section({ url: httpUrl.optional().describe('Its address.') }).describe(
    'For the Silence button, and to ask whether an alert still fires.',
  ),
  incidents: section({
    rerun_after_seconds: seconds.default(300).describe('The least time between the starts of two runs.'),
    reopen_window_seconds: seconds.default(900).describe('Firing this soon after a resolve reopens the incident.'),
    remind_after_seconds: seconds.default(3600).describe('Silence after which a repeat gets a "still firing" reply.'),
    expire_after_seconds: seconds.positive().default(86_400).describe('An incident with no news this long expires.'),
    escalate_critical_after_seconds: seconds
      .default(900)
      .describe('A critical incident that nobody has been called to escalates after this long. 0 turns it off.'),
    max_runs_per_day: count.default(10).describe('For one group and pipeline. Past it, the alert is flapping.'),
  }).describe('How alerts become incidents and runs.'),
  correlate: z
    .strictObject({
      by: names.min(1, 'must name at least one label').describe('The labels on which they must agree.'),
      within_seconds: seconds
        .positive()
        .default(300)
        .describe("How long after an outage's first incident another may join it."),
    })
    .optional()
    .describe('Joins incidents that open close together into one outage, with one card, one mention and one page.'),
  runs: section({
    max_concurrency: count.default(64).describe('Runs in progress at once.'),
    step_timeout_seconds: seconds.positive().default(600).describe('For each attempt, unless the step sets its own.'),
    max_queued: count
      .default(100_000)
      .describe('With this many waiting, an incident opens without a run; a critical one with twice as many.'),
  }).describe('The run queue.'),
  retention_days: z.number().positive().default(30).describe('How long closed incidents and their runs are kept.'),
  log: section({
    level: z.enum(['error', 'warn', 'info', 'debug']).default('info').describe('The least that is logged.'),
    format: z.enum(['auto', 'json', 'text']).default('auto').describe('`auto` is text on a terminal, else JSON lines.'),
  }).describe('The log.'),
});

export type Settings = z.output<typeof configSchema>;
