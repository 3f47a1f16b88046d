import type { Cost } from './cost/cost.js';
import type { ToolCall, Usage } from './executor.js';
import type { Standing } from './trust/standing.js';

export const ENDED_STATUSES = ['completed', 'stopped', 'escalated', 'aborted', 'failed', 'cancelled'] as const;
export const RUN_STATUSES = ['queued', 'running', 'waiting', ...ENDED_STATUSES] as const;

export type EndedStatus = (typeof ENDED_STATUSES)[number];
export type RunStatus = (typeof RUN_STATUSES)[number];
/** `running` and `waiting` show only in a run that has not ended. */
export type StepStatus = EndedStatus | 'skipped' | 'running' | 'waiting';
export type Action = 'escalate' | 'fail' | 'abort' | 'stop' | 'cancel';

export type Output = Record<string, unknown>;

export interface EndedBy {
  /** Null when the run was cancelled between steps. */
  step: string | null;
  action: Action;
  reason: string;
}

/** The kinds of entry, and `branch` for one item of a `fan_out` or `loop` with a `steps` list. */
export type StepKind =
  'step' | 'approval' | 'end' | 'branch' | 'parallel' | 'fan_out' | 'loop' | 'if' | 'route' | 'repeat' | 'use';

/** Words of an answer that tocsin has found where the agent could have read them. */
export interface Quote {
  text: string;
  /** A tool's name, with ` (failed)` if the words are from its error, or `prompt`. */
  source: string;
}

export interface StepResult {
  /** Its path: `triage`, `per-service/0`, `per-service/0/restart`. */
  step: string;
  kind: StepKind;
  /** The path of the entry or branch that it stands in. */
  parent: string | null;
  status: StepStatus;
  attempts: number;
  prompt: string | null;
  /** The score that counted, after any verifier. */
  confidence: number | null;
  /** Of its own gate: under `min_precision`, the higher of the written and the earned one. */
  confidence_threshold: number | null;
  output: Output | null;
  error: string | null;
  started_at: string | null;
  finished_at: string | null;
  executor?: string;
  /** Of a `fan_out` or `loop` branch. */
  item?: unknown;
  /** Inside a `repeat`, whose steps are listed once for each round; from 0. */
  repeat_index?: number;
  side_effect?: boolean;
  /** Of a side effect that was tried. `failed`: it surely had no effect. */
  side_effect_outcome?: 'done' | 'failed' | 'unknown';
  /** Of an agent step that is a side effect only for standing after an approval: its `done` says that the agent answered. */
  only_answered?: boolean;
  /** Of a side effect that was denied in a way that ends only its item. */
  not_sent_because?: string;
  /** The rendered `executor_config`, with `${VAR}` left unexpanded. */
  request?: Record<string, unknown>;
  model?: string;
  /** A hash of its agent's entry in the config: the instructions, tools and options. */
  setup?: string;
  /** Over all attempts, the verifier's included. */
  usage?: Usage;
  /** Of the same. Left out if no model was asked. */
  cost?: Cost;
  tool_calls?: ToolCall[];
  /** Of the answer that counted, those from tools first. */
  quotes?: Quote[];
  /** Each limit that kept its agent, or its verifier, from seeing or doing more. */
  cut_short?: string[];
  verifier?: { confidence: number; summary: string };
  /** The step's own score, where a verifier was asked. */
  unverified_confidence?: number;
  /** Its agent's answer, where the verifier failed and so none counted. */
  unverified_output?: Output;
  /** The part of its time in which nothing was being asked: a pause, a line, a rate limit or a restart. */
  waited_ms?: number;
  /** What its `min_precision` gate decided by. */
  track_record?: Standing;
  /** Why each attempt that did not count was repeated. */
  retries?: string[];
}

/** How far a run has come. */
export interface Progress {
  step_statuses: Record<string, StepStatus>;
  /** In declared order, an entry after what it holds. */
  steps: StepResult[];
  usage: Usage & { by_model: Record<string, Usage> };
  /** Left out if no model was asked. */
  cost?: Cost;
}

/** The same object from the API, `tocsin run --json` and the library. */
export interface RunResult extends Progress {
  id: string;
  pipeline: string;
  pipeline_sha256: string;
  incident_id: string | null;
  /** `alert`, or the person who started it. */
  started_by: string;
  status: RunStatus;
  ended_by: EndedBy | null;
  started_at: string | null;
  finished_at: string | null;
}
