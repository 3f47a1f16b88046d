// What each built-in executor takes as its `executor_config`.
import { z } from 'zod';
import { VARIABLE } from '../base/variables.js';
import { approver, NO_APPROVERS } from './people.js';

const text = z.string().min(1);
const fromVariable = z.string().regex(VARIABLE);

const model = text.optional().describe("Overrides the agent's own model.");

const gateway = z.strictObject({
  agent: text.describe("The agent's id at the gateway."),
  session_key: text.optional().describe('The conversation to continue. By default each attempt gets a new one.'),
  model,
  thinking_level: text.optional().describe('How hard the model thinks, in the words of the gateway.'),
});

const method = z
  .string()
  .regex(/^[A-Za-z-]+$/, 'must be written out, such as GET or POST, since it decides what is a side effect');

export const request = z.strictObject({
  method: method.default('GET').describe('Anything but GET and HEAD is a side effect.'),
  url: text.describe('Values from templates are percent-encoded, and only `vars` can set the scheme or host.'),
  query: z
    .record(z.string(), z.union([z.string(), z.array(z.string())]))
    .optional()
    .describe('Query parameters; a list repeats one.'),
  headers: z.record(z.string(), z.string()).optional().describe('Request headers.'),
  json: z.unknown().optional().describe('The body, sent as JSON.'),
  accept: z.array(z.int().min(100).max(599)).optional().describe('Status codes that are good besides 2xx.'),
});

export const webhook = request.extend({ method: method.default('POST').describe('The HTTP method.') });

export const while_firing = z
  .union([z.record(z.string(), z.string()), z.boolean()])
  .optional()
  .describe('Labels that a firing alert must still have. By default those that the action reads; false for any alert.');

export const executorSchemas = {
  gateway,
  openclaw: gateway.extend({ agent: text.default('main').describe("The agent's id in OpenClaw.") }),
  agent: z.strictObject({ agent: text.describe("One of the config's `agents`."), model }),
  http: request.extend({
    expect: text.optional().describe('An expression over `response`. It scores the step 1 or 0.'),
  }),
  tool: z.strictObject({
    tool: text.describe("<server>/<tool>: a built-in source's, or an MCP server's."),
    input: z
      .unknown()
      .default({})
      .describe("The tool's input. One whole {{ x | tojson }} gives a number, list or map."),
    expect: text.optional().describe('An expression over `response`. It scores the step 1 or 0.'),
    optional: z.boolean().default(false).describe('Skips the step where no source of that kind serves the alert.'),
  }),
  human: z.strictObject({
    approvers: z
      .array(z.union([approver, fromVariable]))
      .min(1, NO_APPROVERS)
      .optional()
      .describe("Slack member and group ids, operator:<name>, emails and group:<name>. By default the config's."),
    min_approvals: z.union([z.int().positive(), fromVariable]).default(1).describe('How many people must approve.'),
    on_reject: z
      .union([z.enum(['abort', 'stop']), fromVariable])
      .default('abort')
      .describe('`stop` acts like `proceed: false`, so the other items of a fan-out go on.'),
    while_firing,
  }),
};

export const customConfig = z.record(z.string(), z.unknown()).default({});

export const AGENT_EXECUTORS = ['gateway', 'openclaw', 'agent'] as const;

export function isAgentName(executor: string | null): executor is (typeof AGENT_EXECUTORS)[number] {
  return AGENT_EXECUTORS.some((name) => name === executor);
}
