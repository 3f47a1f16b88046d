// What the engine asks of whoever runs it. The server, `run`, `test` and the library differ only in these.
import type { Alert, Labels, Source } from '../alerts/alert.js';
import type { Clock } from '../base/clock.js';
import type { Masker } from '../base/masker.js';
import type { SeenCredentials } from '../base/seen-credentials.js';
import type { Mode } from '../pipeline/types.js';
import type { Variables } from '../pipeline/template/types.js';
import type { AttemptRequest } from './calls/call.js';
import type { Slot, SlotRequest } from './calls/slot.js';
import type { DailyBudget } from './cost/daily-budget.js';
import type { Prices } from './cost/prices.js';
import type { Executor, TargetState } from './executor.js';
import type { DoneStep, EarlierIncident } from './history.js';
import type { Recording } from './recording.js';
import type { EndedBy, Progress, Quote, RunResult, StepResult } from './result.js';
import type { Standing, StandingQuestion } from './trust/standing.js';
import type { RelatedIncident } from './related.js';

/** Fixed when the run leaves the queue, and stored: a resumed run gets the same. */
export interface RunInput {
  id: string;
  incident_id: string | null;
  started_by: string;
  /** Milliseconds since the epoch. */
  started_at: number;
  mode: Mode;
  source: Source;
  /** The firing ones, most severe first. */
  alerts: Alert[];
  /** Index of the alert that `labels`, `annotations`, `summary` and `severity` speak of. */
  lead: number;
  /** The first `previous_output.summary`, in place of the alert's. */
  input?: string;
  /** The kinds of source that serve any of the alerts. Left out if none does. */
  sources?: string[];
  /** Of the lead alert, the latest first. Left out the first time. */
  history?: EarlierIncident[];
  /** The other incidents of its outage when it began. Left out if it is in none. */
  related?: RelatedIncident[];
  /** From the person who asked for the run. No template can read it, so it reaches no side effect. */
  hint?: string;
}

/** What the audit log says of a side effect. Credentials are masked. */
export interface SideEffectFacts extends StepRequest {
  /** The cluster of a built-in tool. */
  destination: string | null;
  /** Who gave the approvals before it. */
  approved_by: string[];
  /** The step that it undoes. */
  undoes: string | null;
}

/** What one attempt at a side effect came to. One that `failed` or was `denied` never arrived. */
export interface SideEffectResult extends SideEffectFacts {
  outcome: 'done' | 'failed' | 'unknown' | 'denied';
  reason: string | null;
}

/** A side effect that is about to be sent. */
export interface Intent {
  /** The step's path, and its name. */
  step: string;
  name: string;
  /** The same for the same step and items in every run of an incident, whatever their order in the list. */
  identity: string;
  /** A key for what it acts on, in any pipeline. */
  target: string;
  /** A person approved it in this run. */
  approved: boolean;
  /** It undoes a side effect, or is an agent's later write: only a person's cancellation, a pause or shadow mode denies it. */
  isUndo: boolean;
  /** Each needs a firing alert with those labels. With none, any alert of the incident will do. */
  whileFiring: Labels[];
  /** The values that may name what it acts on, whether or not an alert has them. */
  names(): string[];
  /** Null when a call under way checks again: its first claim already counted against the limits. */
  limits: { cooldown_seconds: number; max_per_hour: number; isTargetTheRequest: boolean } | null;
  facts: SideEffectFacts;
}

export type IntentDecision = 'claimed' | DeniedIntent | { kind: DeniedIntent; detail: string };

type DeniedIntent =
  | 'incident_closed'
  | 'cancelled'
  | 'no_longer_firing'
  | 'paused'
  | 'touches_paused'
  | 'names_paused'
  | 'all_paused'
  | 'shadow_mode'
  | 'unconfirmed'
  | 'begun_before'
  | 'sent_by_other_item'
  | 'cooling_down'
  | 'over_hourly_limit';

/** Why a side effect, the approval before it, or a call to an agent was denied. */
export interface DenialCause {
  kind: DeniedIntent | 'not_shown' | 'not_as_approved' | 'changed_since' | 'over_daily_cost';
  /** Set when a limit denied it: people are called only for this step's first denial in so many seconds. */
  window?: { step: string; seconds: number };
}

/** Values are JSON. Writes become durable in the order they were made. A rejected write abandons the pass. */
export interface Journal {
  /** What earlier passes wrote. Each key is written once. */
  past: ReadonlyMap<string, unknown>;
  /** `result` is given where the value is a side effect's. */
  write(key: string, value: unknown, result?: SideEffectResult): Promise<void>;
  /** Writes the value only if the side effect may be sent, in one transaction with that check. */
  claim(key: string, value: unknown, intent: Intent): Promise<IntentDecision>;
  /** Writes the value and frees the intent for later runs: the request surely never arrived. */
  release(key: string, value: unknown, intent: Intent, result?: SideEffectResult): Promise<void>;
  /** For a side effect that is denied before any attempt, and so has no value to write. */
  noteDenial?(result: SideEffectResult): void;
}

/** What a step sends. */
export interface StepRequest {
  step: string;
  executor: string;
  prompt: string | null;
  config: Record<string, unknown>;
}

/** A step as its approvers see it: with its real server, other `${VAR}`s as written, and credentials masked. */
export interface Preview extends StepRequest {
  /** Of an `http` step; of a built-in tool, its cluster. */
  host: string | null;
  /** To tell whether they change: hashes of its address, and of each variable that is not known to be a credential. */
  hashes: Record<string, string>;
  /** When it is sent, and what about it is known only later. */
  notes: string[];
  /** A key for what it acts on, if that is known yet. */
  target: string | null;
  /** How that stood when the request was made, if its executor could tell. */
  state?: TargetState;
  /** When a side effect last acted on that, in milliseconds since the epoch. Only the service knows. */
  last_acted_at?: number;
}

export interface ApprovalRequest {
  /** Unique in the run, and the same on every pass. */
  key: string;
  step: string;
  prompt: string;
  /** What the agents before it have quoted, as checked. */
  quotes?: Quote[];
  /** What limits kept from the agents before it, each note led by its step. */
  cut_short?: string[];
  /** Every side effect that the approval lets through, and the very next step even if it only reads. */
  previews: Preview[];
  /** The first of them. */
  preview: Preview | null;
  /** They all undo earlier side effects, so a resolve does not withdraw the request. */
  only_undoes: boolean;
  /** Null: the config's. */
  approvers: string[] | null;
  min_approvals: number;
  while_firing: Labels | null;
  timeout_seconds: number;
}

export type Decision =
  | { status: 'approved'; by: string[] }
  | { status: 'rejected'; by: string; comment: string | null }
  /** `reason` replaces the words about its timeout, for a host that cannot ask anyone. */
  | { status: 'expired'; reason?: string }
  | { status: 'withdrawn'; why: 'no_longer_firing' | 'incident_closed' | 'paused' | 'run_ending' };

/** The host keeps an approval's deadline, and reports it as a decision like any other. */
export interface Approvals {
  /** Asks once for each key, however often it is called. Null while pending; `Pass.decide` then brings the answer. */
  ask(request: ApprovalRequest): Promise<Decision | null>;
  /** The run is ending, so nobody should decide this any more. The key may be settled or unknown. */
  withdraw(key: string): Promise<void>;
}

/**
 * Asks a person just before a side effect is first sent; null allows it. The signal aborts when it could not be sent
 * any more. The answer is not journaled, so this suits only a run that is never resumed.
 */
export type Confirm = (
  sending: StepRequest & Pick<Preview, 'host'>,
  signal: AbortSignal,
) => Promise<{ action: 'abort' | 'escalate'; cause: string } | null>;

/** For live progress, metrics and traces. Steps replayed from the journal are not reported again. */
export interface Observer {
  stepStarted?(step: Readonly<StepResult>): void;
  stepFinished?(step: Readonly<StepResult>): void;
  traceparent?(step: string): string | undefined;
}

export interface Host {
  clock: Clock;
  journal: Journal;
  executors: ReadonlyMap<string, Executor>;
  /** In their place, one for this attempt alone. `tocsin replay` answers so from a recording. */
  executorFor?: (request: AttemptRequest) => Executor;
  /** With `executorFor`: the `setupOf` of an executor that may not be called. */
  setupOf?: (executor: string, config: Record<string, unknown>) => string | undefined;
  approvals: Approvals;
  /** Where `${VAR}` is looked up. */
  env: Readonly<Record<string, string | undefined>>;
  masker: Masker;
  stepTimeoutSeconds: number;
  /** Without them, every model is unpriced. */
  prices?: Prices | undefined;
  dailyBudget?: DailyBudget | undefined;
  /** The pass parks once nothing can move for at least this long. `Infinity` never parks, even for an approval. */
  parkAfterMs: number;
  observer?: Observer;
  confirm?: Confirm;
  /** Asked at each `min_precision` gate. Without it there are no marks. If it rejects, the gate escalates. */
  standing?: (question: StandingQuestion) => Promise<Standing>;
  /** `RunInput.related` as it is now, for the entry at this path. Undefined keeps what the run has. */
  related?: (path: string, rounds: readonly number[]) => Promise<RelatedIncident[] | undefined>;
  /** Shares the executors among runs. Without it, a call waits only for its executor's own slot. */
  admit?: (request: SlotRequest) => Promise<Slot>;
  /** The last pass neither ended nor parked, so the reads that it had not finished may have been sent. */
  interrupted?: boolean;
}

export interface Cancellation {
  reason: string;
  /** True for a resolve: a run that began a side effect goes on, and may undo it, but can begin no other. */
  soft: boolean;
}

/** What the messages about an ended run are made from. */
export interface RunReport {
  /** The deciding one first. `notification` is an abort's `on_abort`. */
  endings: (EndedBy & { notification?: string; deniedBy?: DenialCause })[];
  sideEffects: DoneStep[];
  /** The credentials that the run has read, which `variables` holds unmasked. */
  seen?: SeenCredentials;
  /** The run's template context as it ended, with `status`, `reason`, `confidence`, `step_summary` and the like. */
  variables(): Variables;
}

interface SlotWait {
  requests: SlotRequest[];
  /** False if the run has done nothing yet but wait for these slots. */
  hasBegun: boolean;
}

export type PassOutcome =
  | { state: 'ended'; result: RunResult; report: RunReport; recording?: () => Recording }
  /** Start a new pass at `wakeAt`; if that is null, on a decision, a free slot or the end of the suspension. */
  | { state: 'parked'; wakeAt: number | null; suspended: boolean; slotWait?: SlotWait }
  | { state: 'abandoned' };

export type Ended = Extract<PassOutcome, { state: 'ended' }>;

/** One walk of a pipeline from the top, taking the journal's results in place of calls. */
export interface Pass {
  /** Rejects only if the journal or the approvals did. */
  outcome: Promise<PassOutcome>;
  progress(): Progress;
  /** Unknown keys and repeats are ignored. */
  decide(key: string, decision: Decision): void;
  cancel(cancellation: Cancellation): void;
  /** While suspended no step starts; calls in flight finish, and then the pass parks. */
  suspend(suspended: boolean): void;
  /** If it waits for a slot or a delay, however short, it parks as soon as it does nothing else. */
  parkIfWaiting(): void;
  /** Aborts calls in flight and writes nothing more, as a crash would. */
  abandon(): void;
}
