import type { Labels } from '../alerts/alert.js';
import type { Variables } from '../pipeline/template/types.js';
import type { Attempt } from './answers/reply.js';

/** For a step with `undoes`, the output of the step that it takes back. */
export type Undone = Record<string, unknown> | undefined;

/** One attempt at one step. */
export interface Call {
  /** Rendered and masked. An agent's ends with the statement of the answer's shape. */
  prompt: string;
  /** Where the prompt quotes tool results: the same with that share of them, for a model that cannot take it all. */
  shorterPrompt?: (share: number) => string;
  /** The step's `executor_config`, rendered, with `${VAR}` expanded. */
  config: Record<string, unknown>;
  /** The variables that the step's templates saw. */
  context: Variables;
  /** The labels of each alert that the step is about. */
  alerts?: () => Labels[];
  /** From 1. */
  attempt: number;
  /** Aborts on a timeout, a cancel or a shutdown. Stop the work at the other end too. */
  signal: AbortSignal;
  runId: string;
  /** The step's path, such as `per-service/2/restart`. */
  step: string;
  /** Unique to this run, step, purpose and attempt, and the same when a restart sends the attempt again. */
  key: string;
  /** The step's work; an invalid answer sent back alone; or a verifier's second opinion. */
  purpose: 'task' | 'restate' | 'verify';
  /** True of a verifier's restating too, whose purpose stays `verify`. */
  isRestating?: boolean | undefined;
  /** A person's question, outside any run: it holds no slot, gets only tools known to read, and is answered in prose. */
  isQuestion?: boolean;
  /** An `expect` will judge its answer. */
  isCheck?: boolean | undefined;
  undone?: Undone;
  sideEffect: boolean;
  /** An agent may be offered its `write_tools`. */
  mayWrite: boolean;
  /** The step says `side_effect: false`. */
  onlyReads?: boolean;
  /** It is no side effect, but its agent is not known to only read: never make it start on this call twice. */
  mayAct?: boolean;
  /** An earlier process may have sent this attempt already. */
  resumed: boolean;
  timeoutMs: number;
  /** The run's severity; 0 is the most severe. */
  rank: number;
  /** W3C trace context, when traces are on. */
  traceparent?: string;
  /** Awaits something that no timeout should count, such as a provider's rate limit. */
  waiting<T>(wait: Promise<T>): Promise<T>;
  /** Says where to read the work so far: the engine does not wait for a call that it aborts. */
  trackWork?(soFar: () => Work): void;
  /** With the tracked work of the calls in flight, the run has passed its `max_cost`. */
  isOverBudget?(): boolean;
  /**
   * In a side effect, for an executor that acts long after it is called. Await it just before each change:
   * false means that the side effect has been denied since, and nothing more may be changed. `chosen` is the input of
   * that change where the request did not hold it, so that a pause for maintenance can see what it names.
   */
  mayStillAct?(chosen?: unknown): Promise<boolean>;
}

export interface Usage {
  input_tokens: number;
  output_tokens: number;
  /** The part of `input_tokens` that came from the provider's cache. Left out if there is none, as is the next. */
  cache_read_tokens?: number;
  /** The part that was put into it. */
  cache_write_tokens?: number;
}

export interface ToolCall {
  name: string;
  input: unknown;
  result: string | null;
  is_error: boolean;
}

/** What a call cost and did on the way, whether or not it succeeded. */
export interface Work {
  model?: string;
  usage?: Usage;
  /** In dollars, or null if unpriced. The engine works it out, unless a script or a recording gives it. */
  cost?: number | null;
  toolCalls?: ToolCall[];
  /** Each limit that kept the agent from seeing or doing more, in words. */
  cutShort?: string[];
}

export interface Reply extends Work {
  /** An agent's raw text, or any other executor's output. */
  answer: unknown;
  /** Those of `toolCalls` whose results were cut for the record, as the agent read them. Quotes are checked against these. */
  uncutToolCalls?: () => ToolCall[];
  /** In place of all else, what an earlier run made of this call. */
  recorded?: Attempt;
}

/** A `max_concurrency`. */
export interface Limit {
  /** Only where its executor has several. */
  readonly name?: string;
  readonly size: number;
  readonly free: number;
}

/** What decides where a call goes. */
export type CallAddress = Pick<Call, 'config' | 'alerts'>;

/** The cluster that a side effect would change. */
export interface Destination {
  /** For approvers. */
  text: string;
  /** What the alerts from there have, and their namesakes from elsewhere lack. */
  labels: Labels;
}

/** How the thing that a side effect would change stands. */
export interface TargetState {
  /** For approvers, such as `Deployment shop/cart with 2 replicas`. */
  text: string;
  /** Changes only with what would make the same request do something else. */
  key: string;
  /** Which part of which thing the key is about, such as one workload's replicas. */
  subject?: string;
}

export interface Executor {
  /** Its prompts state the answer's shape, and its text is searched for that answer. */
  isAgent: boolean;
  /** Its agent is known to have tools, and so is asked for quotes. */
  hasTools?(config: Call['config']): boolean;
  /** A short key for what the config adds to the call, such as an agent's model and instructions. */
  setupOf?(config: Call['config']): string;
  /** Only where agents run elsewhere, with tools that tocsin does not choose. */
  outside?: {
    onlyReads(config: Call['config']): boolean;
    /** A `resumed` call that `mayAct` gets the answer of the earlier one, or rejects with `AnswerLost`. */
    canReattach: boolean;
  };
  /** Waits for a free slot and resolves to its release. The engine starts no timeout and records no intent before. */
  acquire?(call: CallAddress & Pick<Call, 'rank' | 'signal'> & { spare?: number }): Promise<() => void>;
  /** The slots that `acquire` would wait for. */
  limitOf?(config: Call['config'], alerts?: Call['alerts']): Limit;
  /** Of a side effect, where the alerts choose it. Rejects if it may not be sent for these alerts. */
  destination?(call: CallAddress & Pick<Call, 'mayWrite'>): Promise<Destination | null>;
  /**
   * Of a side effect whose request is known whole. It only reads, and gives up by itself within seconds.
   * With `isExact`, the key changes with any change to what the request sets.
   */
  targetState?(call: CallAddress, isExact: boolean): Promise<TargetState | null>;
  /** Rejects with a `CallError` where it knows how the call failed. */
  call(call: Call): Promise<Reply>;
  /** Loads now what the first call would load. */
  preload?(): Promise<unknown>;
  close?(): Promise<void>;
}

export interface Failure extends Work {
  /** Trying again could succeed. */
  isRetryable: boolean;
  /** The other end surely did nothing. In a side effect, any other failure is an unknown outcome. */
  notSent: boolean;
  retryAfterMs?: number;
}

export class CallError extends Error {
  override readonly name = 'CallError';

  constructor(
    message: string,
    readonly failure: Failure,
  ) {
    super(message);
  }
}

/** The call may have been taken, and only sending it again could get an answer. */
export class AnswerLost extends CallError {}

/** What a call's signal aborts with when its time is up. */
export class TimedOut extends Error {
  override readonly name = 'AbortError';
}

/** What a call's signal aborts with on a shutdown or a takeover. The next process may pick the work up. */
export class WorkerStopped extends Error {
  override readonly name = 'AbortError';

  constructor() {
    super('the run was interrupted');
  }
}
