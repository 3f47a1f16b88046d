import type { Alert } from '../alerts/alert.js';
import type { RunReport } from '../engine/host.js';
import type { RunResult } from '../engine/result.js';
import type { Pipeline } from '../pipeline/types.js';
import type { Tx } from '../store/store.js';
import type { MarkedVerdict } from '../store/mark-tables.js';
import type { Answer, Remark } from '../store/remark.js';
import type { Approval, Incident, Run } from '../store/tables.js';

type Deed = 'acknowledged' | 'reran' | 'cancelled' | 'silenced' | 'noted' | 'closed';

/** Something that happened to an incident. All of it also changes the card. */
export type IncidentEvent =
  /** `incident.no_run` says if, and why, it got no run. Alerts come most severe first. */
  | { kind: 'opened'; alerts: Alert[] }
  /** `rose` in severity. `isAnew` if its acknowledgement was cleared, so that a pager should ring again. */
  | { kind: 'joined' | 'reopened'; alerts: Alert[]; rose: boolean; isAnew: boolean }
  /** Only the card: an alert's status, a run's start or progress, an acknowledgement. */
  | { kind: 'changed' }
  | { kind: 'still_firing' }
  /** No pipeline matches it, and a pause no longer keeps that from being told. */
  | { kind: 'unmatched' }
  /** Nothing is known to fire, and yet not all has resolved. */
  | { kind: 'unreported' }
  /** `incident.status` says whether it resolved, expired or was closed by hand. */
  | { kind: 'closed' }
  /** Past `max_runs_per_day`: an escalation, once a day. For a schedule, only a note. */
  | { kind: 'flapping' }
  /** Past `escalate_after_seconds`: an escalation, once. */
  | { kind: 'unattended' }
  /** The daily budget left it without an agent a while ago, and nobody has been called to it. */
  | { kind: 'untriaged' }
  /** Past `escalate_critical_after_seconds`: an escalation, once. */
  | { kind: 'critical_unattended'; run: Pick<Run, 'status' | 'verdict' | 'headline'> | undefined; isPaused: boolean }
  /** Its escalation was left to another incident of its outage, which turns out to have been silenced. */
  | { kind: 'call_silenced' }
  /** A pause with no end has kept its schedule from running since `dueAt`. */
  | { kind: 'schedule_paused'; dueAt: number }
  /** What a person did, for the thread's record. `isTold` if that has it already, from another incident of the outage. */
  | { kind: 'acted'; by: string; did: Deed; detail?: string; isTold?: boolean }
  /** A question from the thread has its answer, or will get none. */
  | { kind: 'answered'; said: Remark['said']; answer: Answer }
  /** The pipeline is null if the version that the run began with no longer loads. */
  | {
      kind: 'run_ended';
      run: Pick<Run, 'headline'>;
      result: RunResult;
      report: RunReport;
      pipeline: Pipeline | null;
      /** Of a scheduled check that people have already been told about. */
      isRepeat?: boolean;
    }
  /** Only the messages that show the verdict change. */
  | { kind: 'marked'; verdict: MarkedVerdict }
  | { kind: 'approval_requested'; approval: Approval }
  /** It got a vote, or was settled, while the incident had this `headline`. */
  | { kind: 'approval_changed'; approval: Approval; headline: Incident['headline'] };

export type ApprovalChanged = Extract<IncidentEvent, { kind: 'approval_changed' }>;

export interface Notifier {
  /**
   * Writes an event's messages in the transaction that caused it, after every operation: the incident is as it will be
   * stored, though its row is not written yet. Resolves to whether a message calls for a person.
   */
  emit(tx: Tx, incident: Incident, event: IncidentEvent): Promise<boolean>;
}
