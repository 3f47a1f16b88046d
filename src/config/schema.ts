import { z } from 'zod';

const count = z.int().positive();
const seconds = z.number().nonnegative();
const text = z.string().min(1);
const names = z.array(text);
const textMap = z.record(z.string(), z.string());
const httpUrl = z.url({ protocol: /^https?$/ });

function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodPrefault<z.ZodObject<Shape, z.core.$strict>> {
  const object = z.strictObject(shape);
  return object.prefault({} as z.input<typeof object>);
}

const gateway = z.strictObject({ url: z.url({ protocol: /^wss?$/ }), token: text.optional(), max_concurrency: count });

export const configSchema = z.strictObject({
  mode: z.enum(['live', 'shadow']).default('live'),
  server: section({
    host: text.default('127.0.0.1'),
    port: z.int().min(0).max(65535).default(8480),
    public_url: httpUrl.optional(),
    max_body_bytes: count.default(16_777_216),
    shutdown_grace_seconds: seconds.default(25),
  }),
  database: section({ url: text.default('sqlite:../data/tocsin.db') }),
  pipelines_dir: text.default('../pipelines'),
  plugins: names.default([]),
  auth: z
    .strictObject({
      senders: z
        .array(
          z.strictObject({
            name: text,
            token: text.optional(),
            hmac_secret: text.optional(),
            signature_header: text.default('X-Grafana-Alerting-Signature'),
            timestamp_header: text.optional(),
          }),
        )
        .default([]),
      operators: z.array(z.strictObject({ name: text, token: text, slack_user: text.optional() })).default([]),
    })
    .optional(),
  executors: section({
    gateway: gateway
      .extend({ url: gateway.shape.url.default('ws://127.0.0.1:18780/rpc'), max_concurrency: count.default(10) })
      .optional(),
    openclaw: gateway
      .extend({ url: gateway.shape.url.default('ws://127.0.0.1:18789'), max_concurrency: count.default(8) })
      .optional(),
  }),
  providers: z
    .record(
      text,
      z.strictObject({
        type: z.enum(['anthropic', 'openai_compatible']),
        api_key: text.optional(),
        base_url: httpUrl.optional(),
        max_concurrency: count.default(8),
      }),
    )
    .default({}),
  mcp_servers: z
    .record(
      text,
      z.strictObject({
        command: text.optional(),
        args: z.array(z.string()).default([]),
        env: textMap.default({}),
        url: httpUrl.optional(),
        headers: textMap.default({}),
      }),
    )
    .default({}),
  agents: z
    .record(
      text,
      z.strictObject({
        model: text,
        instructions: z.string().default(''),
        tools: names.default([]),
        write_tools: names.default([]),
        max_turns: count.default(20),
      }),
    )
    .default({}),
  redact: section({ labels: names.default([]), patterns: names.default([]) }),
  slack: section({
    bot_token: text.optional(),
    app_token: text.optional(),
    signing_secret: text.optional(),
    api_url: httpUrl.optional(),
    channel: text.default('#incidents'),
    mention: names.default([]),
  }),
  approvals: section({ approvers: names.min(1).optional() }),
  notifications: z.record(text, z.unknown()).default({}),
  ignore: names.default([]),
  alertmanager: section({ url: httpUrl.optional() }),
  incidents: section({
    rerun_after_seconds: seconds.default(300),
    reopen_window_seconds: seconds.default(900),
    remind_after_seconds: seconds.default(3600),
    expire_after_seconds: seconds.positive().default(86_400),
    max_runs_per_day: count.default(10),
  }),
  runs: section({
    max_concurrency: count.default(64),
    step_timeout_seconds: seconds.positive().default(600),
    max_queued: count.default(100_000),
  }),
  retention_days: z.number().positive().default(30),
  log: section({
    level: z.enum(['error', 'warn', 'info', 'debug']).default('info'),
    format: z.enum(['auto', 'json', 'text']).default('auto'),
  }),
});
