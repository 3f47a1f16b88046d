// Times are milliseconds since the epoch. Text from outside stands only inside JSON columns, where even NUL is safe.
import type { Alert, Labels, Source } from '../alerts/alert.js';
import type { Evidence } from '../engine/evidence.js';
import type { DoneStep } from '../engine/history.js';
import type { Cancellation, RunInput } from '../engine/host.js';
import type { Recording } from '../engine/recording.js';
import type { EndedBy, Progress, RunStatus } from '../engine/result.js';
import type { ScoredAnswer } from '../engine/scored-answers.js';
import type { Tally } from '../engine/trust/bands.js';
import type { Approval } from './approval.js';
import type { AuditEntry } from './audit-entry.js';
import type { CalendarTables } from './calendar-tables.js';
import type { Mark, MarkTables } from './mark-tables.js';
import type { Remark } from './remark.js';
import type { SearchTables } from './search-tables.js';
import type { OutboxTables } from './outbox-tables.js';
import type { Mode } from '../pipeline/types.js';
import type { OutageTables } from './outage-tables.js';

export { type Approval, APPROVAL_STATUSES, type Vote } from './approval.js';
export type { Message } from './outbox-tables.js';

export const INCIDENT_STATUSES = ['open', 'resolved', 'expired', 'closed'] as const;
/** Of a scheduled run that nobody need hear of, while it goes on and after. No list shows such an incident. */
export const HIDDEN_STATUSES = ['checking', 'checked'] as const;

export type Flag = 0 | 1;

/** Only incidents/operations.ts changes one. */
export type Incident = Readonly<{
  id: string;
  /** A hash of the sender, org, receiver and the sender's own group key. */
  group_key: string;
  /** Null when no pipeline matched. */
  pipeline: string | null;
  /** The newest of its group and pipeline; only that one can be open. */
  is_latest: Flag;
  status: (typeof INCIDENT_STATUSES | typeof HIDDEN_STATUSES)[number];
  sender: string;
  source: Source;
  /** Of its most severe alert. */
  rank: number;
  /** `details` is left out where the alert says no more than its summary. */
  headline: { title: string; summary: string; details?: string[]; severity: string | null; labels: Labels };
  /** Of the alert in its headline. Null for a while after the upgrade that brought it. */
  history_key: string | null;
  /** Who hears of it, as its pipeline or the config said when it opened. `outage` is the id of the one that it has joined. */
  audience: { channel: string; mention: string[]; quiet: boolean; mode: Mode; outage?: string };
  opened_at: number;
  last_seen_at: number;
  closed_at: number | null;
  /** When its thread last got a message. */
  told_at: number;
  acknowledged_by: string | null;
  acknowledged_at: number | null;
  /** When it last reopened or rose in severity, and so needed a new acknowledgement. */
  attention_reset_at: number | null;
  /** When the first alert joined that its acknowledgement does not cover. */
  joined_at: number | null;
  /** `needsAttention`, as of its last change. */
  needs_person: Flag;
  /** Its newest run. */
  run_id: string | null;
  /** How many of its runs have not ended. A rise in severity starts one beside that under way. */
  run_unfinished: number;
  /** A run has ended `escalated` or `failed`, or a critical fix was rejected, since its close or a person's re-run. */
  run_fell_short: Flag;
  run_started_at: number | null;
  /** Why its newest alerts got no run. */
  no_run: 'unmatched' | 'unreadable' | 'queue_full' | 'flapping' | 'pipeline_removed' | 'paused' | null;
  /** Some alert has not been covered by a run. */
  has_news: Flag;
  /** Automatic runs of this group and pipeline that were wanted in the 24 hours from `day_started_at`. */
  runs_today: number;
  day_started_at: number;
  /** The deadline of `escalate_after_seconds`. */
  escalate_at: number | null;
  escalated_unattended: Flag;
  /** It has escalated, failed or asked for approval since it opened, reopened or last rose in severity. */
  people_called: Flag;
  /** From when `escalate_critical_after_seconds` counts. Null while it does not apply. */
  critical_since: number | null;
  /** From 1. Each round has a `page_key` of its own. */
  page_round: number;
  /** When Alertmanager was asked for a silence, for as long as the outcome is not known. */
  silence_asked_at: number | null;
  /** It is known to be silenced up to then. */
  silenced_until: number | null;
  /** It is open, and none of its alerts is known to fire: those that have not resolved are no longer reported. */
  unreported: Flag;
  /** When to ask Alertmanager's API about its alerts. */
  check_at: number | null;
  /** No later than its next timer: a follow-up run, `escalate_at` or expiry. */
  due_at: number | null;
  /** Counts the changes that the search index lacks. */
  unindexed: number;
}>;

export interface StoredAlert {
  incident_id: string;
  /** Sender, org and fingerprint. */
  key: string;
  /** This is the newest incident that the alert has been in. */
  is_latest: Flag;
  /** `unreported` is missing from its group's bodies, as when silenced, and may well still fire. */
  status: 'firing' | 'resolved' | 'unreported';
  /** Since when it has been in doubt: the body that said it fires may be older than a resolve already seen. */
  doubted_at: number | null;
  /** When the Alertmanager at `alertmanager.url` was last known to hold it. */
  held_at: number | null;
  /** That Alertmanager was asked about it, and has never been known to hold it. */
  is_foreign: Flag;
  /** The group that last listed it, where that is not the incident's own. */
  listed_by: string | null;
  /** The latest `startsAt` seen, if its sender gives any. */
  latest_start: number | null;
  /** No run has covered it yet. */
  is_news: Flag;
  rank: number;
  alert: Alert;
}

export interface Run {
  id: string;
  incident_id: string;
  pipeline: string;
  pipeline_sha256: string;
  status: RunStatus;
  rank: number;
  /** `alert`, `schedule`, or a person. */
  started_by: string;
  created_at: number;
  started_at: number | null;
  finished_at: number | null;
  /** Raised by each claim; a worker with an older one can write nothing. */
  epoch: number;
  /** Counts decisions and cancellations, so that a worker can tell that it has missed one. */
  pokes: number;
  /** From when a worker should have it. Null once it has ended, or while it waits only for a person. */
  due_at: number | null;
  /** The line that it waits in while no worker has it: an executor's, or that of the runs under suspicion. */
  waits_for: string | null;
  /** Lower goes first in that line. */
  wait_priority: number | null;
  /** The process that is running it and is not shutting down. If another finds this set, that one has crashed. */
  worker: string | null;
  crashes: Crashes | null;
  /** The sum of the wall clock's steps since it began. Its journal's times leave them out. */
  clock_shift: number;
  cancellation: Cancellation | null;
  /** Its incident's title and severity when it began. Null until then, and in runs from before this was kept. */
  headline: Pick<Incident['headline'], 'title' | 'severity'> | null;
  /** For the card, while it has not ended. */
  activity: {
    finished: number;
    current: string[];
    evidence?: Evidence[];
    answer?: Pick<Offer, 'summary' | 'score'>;
  } | null;
  verdict: {
    ended_by: EndedBy | null;
    confidence: number | null;
    summary: string | null;
    evidence?: Evidence[];
    /** The run's own verdict is the last. Left out if no agent answered, and in runs from before schema 11. */
    offers?: Offer[];
    /** Of its lead alert. Left out in runs from before schema 14. */
    history_key?: string;
    actions?: DoneStep[];
  } | null;
  /** Null until a verdict of it is marked. `wrong` if any is. */
  marked: Mark['verdict'] | null;
  /** It is in the console's queue of verdicts to mark. */
  to_mark: Flag;
}

/** The crashes at which a run was in progress, since its calls last came back. */
export interface Crashes {
  count: number;
  /** Those at which no other run that had been in a crash was in progress. */
  alone: number;
  /** Set on the suspect that was started last: whether it is the only one in progress. */
  trial: 'alone' | 'with_others' | null;
  /** How many were taken back, since the worker had only been frozen or cut off. */
  excused?: number;
}

/** Someone as the sign-in provider described them. */
export interface Account {
  subject: string;
  /** For showing: their email, verified or not, or else their user name. */
  name: string;
  /** Only if it is verified. */
  email: string | null;
  groups: string[];
}

/** A verdict that people are asked to mark. */
export type Offer = Pick<ScoredAnswer, 'step' | 'round' | 'score'> & {
  summary: string;
  /** The marks of answers like it. Left out if its pipeline had none. */
  alike?: Tally & { stale_days?: number | undefined };
};

/** One part of what a pipeline's UTC day adds up to. A total has several, so that no writer waits for another. */
export interface DailyTotal {
  day: number;
  pipeline: string;
  /**
   * `cost` counts runs and sums dollars. The next three count waits for a person, and sum their milliseconds. The last
   * only names a model, as JSON.
   */
  measure: 'cost' | 'acknowledged' | 'decided' | 'expired' | `unpriced ${string}`;
  part: string;
  count: number;
  sum: number;
}

export interface PipelineVersion {
  name: string;
  sha256: string;
}

/** A running process, and the pipelines that it serves. */
export interface Replica {
  id: string;
  host: string;
  started_at: number;
  heartbeats: number;
  /** A hash of `versions`. */
  set_id: string;
  versions: PipelineVersion[];
}

export interface Tables extends CalendarTables, MarkTables, OutageTables, OutboxTables, SearchTables {
  schema_version: { version: number };
  incidents: Incident;
  alerts: StoredAlert;
  /** `ended_at` is by the sender's clock. */
  resolves: { key: string; ended_at: number; seen_at: number };
  runs: Run;
  /** Apart from `runs`, to keep its rows small. `input` is null if the run never began, or ended before schema 10. */
  results: { run_id: string; result: Progress; input: RunInput | null; recording: Recording | null };
  /** Of unfinished runs only. `key` and `value` are JSON text. */
  journal: { run_id: string; key: string; value: string };
  /** `step` is a hash of the step's path, and `step_key` of its pipeline and name. Version 0.1.0 left the last three null. */
  side_effects: {
    incident_id: string;
    identity: string;
    run_id: string;
    step: string;
    target: string | null;
    step_key: string | null;
    sent_at: number | null;
  };
  /** When people were last told that a step's cooldown or hourly limit denied a side effect. */
  limit_refusals: { key: string; told_at: number };
  approvals: Approval;
  daily_totals: DailyTotal;
  remarks: Remark;
  pipeline_versions: PipelineVersion & { path: string; text: string };
  replicas: Replica;
  /** Of the console. `key` is a hash of the cookie, and `proof` ties it to an operator's token. */
  sessions: {
    key: string;
    proof: string;
    expires_at: number;
    /** Whose credential opened it, and its hash. Both are null in a session from before they were stored. */
    holder: string | null;
    credential_hash: string | null;
    /** Null for an operator's token. */
    account: Account | null;
  };
  audit: AuditEntry;
  settings: { name: string; setting: object };
}
