// A pipeline after loading: checked, with defaults filled in and templates compiled. Keys keep their YAML names.
import type { Matcher } from '../alerts/matchers.js';
import type { Expression, Template } from './template/types.js';
import type { ConfigTemplate } from './request/config-template.js';
import type { WrittenSetting } from './request/credentials.js';

export type Mode = 'live' | 'shadow';

export interface Pipeline {
  name: string;
  description: string;
  /** Null for a definition given to the library. */
  file: string | null;
  /** The text that was loaded; a run is resumed on it. */
  source: string;
  /** The shared files that it uses, as they were loaded. They are part of its version. */
  shared: SharedText[];
  sha256: string;
  /** Null: no alert starts it. `match` is folded into `matchers`, one for each label. */
  trigger: { matchers: Matcher[]; priority: number } | null;
  schedule: Schedule | null;
  /** Null: the config's. */
  mode: Mode | null;
  slack: { channel?: string; mention?: string[]; quiet: boolean };
  vars: Record<string, unknown>;
  steps: Entry[];
  notifications: Notifications;
  escalate_after_seconds: number | null;
  max_tokens: number | null;
  max_cost: number | null;
  /** Every `${VAR}` that its configs name. */
  variables: { name: string; hasDefault: boolean }[];
  /** The strings of its configs and `vars`, which is where credentials stand. */
  settings: WrittenSetting[];
  /** The source of each of its templates. */
  templates: string[];
}

export interface Schedule {
  cron: string;
  timezone: string;
  labels: Record<string, string>;
  /** The first due time that is later than `after`. */
  next(after: number): number;
}

export interface SharedText {
  /** Its path in `steps_dir`, without the extension. */
  name: string;
  text: string;
}

/** What a pipeline may name beyond the built-in. */
export interface LoadOptions {
  /** It is stored and its runs must go on, so a `{{ }}` or `${VAR}` where none is rendered is not refused. */
  isStored?: boolean;
  /** Where `use` finds its files. A stored version brings its own. */
  stepsDir?: string;
  /** For `check`. The service loads such a pipeline all the same, since its other steps still help. */
  whyNeverPasses?: (quorum: Quorum) => string | null;
  /** Custom executors. One that takes a built-in's name replaces it, except for `human`. */
  executors?: readonly string[];
  /** The config's `agents`; left out, any name passes. */
  agents?: readonly string[];
  /** The config's. One that takes the name of a built-in source replaces it. */
  mcpServers?: Readonly<Record<string, { read_only: boolean }>>;
  /** The entries of the config's `notifications`. */
  notifications?: readonly string[];
}

export type Notifications = ReadonlyMap<string, Notification[]>;

export type Notification =
  | { channel: 'slack' | 'log'; template: Template | null; when: Expression | null }
  | { channel: 'webhook'; template: Template | null; when: Expression | null; config: ConfigTemplate };

export type Entry = Step | Approval | Parallel | FanOut | Loop | If | Route | Repeat | Use | End;

/** An expression that steers the run. It is strict where it can skip a `human` step. */
export interface Condition {
  expression: Expression;
  strict: boolean;
}

interface EntryBase {
  name: string;
  when: Condition | null;
  /** In a `weighted_average`. */
  weight: number;
}

export interface Gate {
  /** 0 if `min_precision`, its own or a group's around it, has replaced the default. */
  confidence_threshold: number;
  min_precision: number | null;
  on_low_confidence: 'escalate' | 'abort' | 'proceed';
  on_abort: string;
}

/** Who is called, and how. */
export interface Target {
  executor: string;
  config: ConfigTemplate;
  /** Only of `gateway` and `openclaw`: the agent's name, or null if it is not written out. */
  outside_agent?: string | null;
  /** Only of the built-in `tool` executor. */
  tool?: ToolUse;
}

export interface ToolUse {
  /** `server/tool`. */
  name: string;
  server: string;
  isBuiltIn: boolean;
  /** As far as is known without asking an MCP server. */
  access: 'read' | 'write' | 'unknown';
  /** As a built-in tool declares it. */
  sets?: string;
  optional: boolean;
}

/** A step of any executor but `human`. */
export interface Step extends EntryBase, Target {
  kind: 'step';
  prompt: Template | null;
  /** A hash of all that shapes its answer, as written. Its gate, retries and safeguards are not in it. */
  prompt_key: string;
  /** Null for a step that is itself a branch. Inside a group the default threshold is already the group's. */
  gate: Gate | null;
  on_error: 'stop' | 'continue' | 'retry';
  max_retries: number;
  retry_delay_seconds: number;
  /** Null: `runs.step_timeout_seconds`. */
  timeout_seconds: number | null;
  /** Never null, since its `max_retries` also limits how often an invalid answer is restated. */
  guardrail: { expect: Expression | null; feedback: Template | null; max_retries: number };
  /** With `confidence_below` null it always runs. An `http` or `tool` verifier scores by its `expect`. */
  verifier: (Target & { confidence_below: number | null; expect?: Expression | null }) | null;
  /** Null unless an agent answers it. `own_fields`: tocsin's names that the prompt gives a meaning of its own. */
  agent: { needs_tool_quote: boolean; own_fields: string[] } | null;
  ignore_proceed: boolean;
  side_effect: boolean;
  /** The author wrote `side_effect: true`, which alone unlocks an agent's `write_tools`. */
  may_write: boolean;
  /** The author wrote `side_effect: false`, so an outside agent may be sent the step again. */
  only_reads: boolean;
  /** It calls an MCP tool, and is no side effect after all if the server marks that as reading. */
  reads_if_marked: boolean;
  safeguards: Safeguards;
  /** An `http` or `tool` step's `executor_config.expect`, over `response`. It is not in `config`. */
  expect: Expression | null;
}

/** Labels as written; `false` for the incident as a whole; null to work them out from what is read. */
export type WhileFiring = ConfigTemplate | false | null;

/** When a side effect may be sent. */
export interface Safeguards {
  while_firing: WhileFiring;
  /** Null: the request itself. */
  target: Template | null;
  /** 0 lifts either limit. */
  cooldown_seconds: number;
  max_per_hour: number;
  /** The side effect that it takes back, as the author spelled its name. */
  undoes: string | null;
}

/** Who may approve, and how many must. Either may still hold a `${VAR}`. */
export interface Quorum {
  approvers?: string[];
  min_approvals: number | string;
}

/** A step with `executor: human`. */
export interface Approval extends EntryBase {
  kind: 'approval';
  prompt: Template | null;
  /** Renders to `approvers`, `min_approvals` and `on_reject`; all but `approvers` have defaults. */
  config: ConfigTemplate;
  while_firing: WhileFiring;
  timeout_seconds: number;
  on_abort: string;
}

interface GroupBase extends EntryBase {
  gate: Gate;
  join: 'all_must_pass' | 'any_must_pass' | 'weighted_average';
  on_failure: 'fail_fast' | 'fail_all' | 'partial_ok';
  max_concurrency: number | null;
  /** Bounds each whole branch. */
  timeout_seconds: number | null;
}

/** Entries that can fail by themselves: a bad `over`, no route, a spent `repeat`, a condition that throws. */
interface OwnErrors {
  on_error: 'stop' | 'continue';
}

export type Over =
  | { form: 'list'; items: ConfigTemplate }
  | { form: 'expression'; expression: Expression }
  | { form: 'template'; template: Template };

interface Iteration extends OwnErrors {
  over: Over;
  /** A missing value is an error, where an empty list would skip a `human` step. */
  strict: boolean;
  as: string;
  max_items: number;
}

export interface Parallel extends GroupBase {
  kind: 'parallel';
  steps: Entry[];
}

export interface FanOut extends GroupBase, Iteration {
  kind: 'fan_out';
  on_empty: 'complete' | 'skip' | 'abort';
  /** One step made of the entry's own keys, whose path is the branch's; or the `steps` list. */
  branch: Step | Approval | Entry[];
}

export interface Loop extends EntryBase, Iteration {
  kind: 'loop';
  steps: Entry[];
  parallel: boolean;
  max_concurrency: number | null;
}

export interface If extends EntryBase, OwnErrors {
  kind: 'if';
  condition: Condition;
  then: Entry[];
  else: Entry[];
}

export interface Route extends EntryBase, OwnErrors {
  kind: 'route';
  on: Condition;
  cases: ReadonlyMap<string, Entry[]>;
  default: Entry[] | null;
}

export interface Repeat extends EntryBase, OwnErrors {
  kind: 'repeat';
  steps: Entry[];
  until: Condition;
  max_iterations: number;
  delay_seconds: number;
}

/** A shared file's steps, with its parameters filled in and their names behind this entry's. */
export interface Use extends EntryBase {
  kind: 'use';
  file: string;
  steps: Entry[];
  /** A parameter reads `previous_output`, which is kept as a step's output since it changes with each step. */
  keeps_previous: boolean;
  /** The parameters that keep their default, though the caller has a value of the same name. */
  unpassed: string[];
}

export interface End extends EntryBase {
  kind: 'end';
  status: 'escalated' | 'aborted' | 'stopped';
  reason: Template | null;
  on_abort: string;
}
