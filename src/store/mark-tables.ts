// What people have said of agents' answers.
import type { RecordSubject, ScoredAnswer } from '../engine/scored-answers.js';
import type { Flag } from './tables.js';

export interface Mark {
  by: string;
  /** Every id that this person goes by. */
  ids: string[];
  verdict: 'right' | 'wrong';
  /** "The real cause was…", in their words. */
  cause: string | null;
  at: number;
  /** Its author's latest click on this verdict in the chat channel, by that channel's clock. */
  click?: { at: number; button: string } | undefined;
}

/** It outlives its run and its incident, so it holds nothing that an alert or an agent said. */
export interface MarkedVerdict {
  run_id: string;
  /** A hash of the answer's path and round. */
  key: string;
  incident_id: string;
  /** Of its track record. */
  record_key: string;
  score: number;
  /** Nobody has marked it wrong. */
  is_right: Flag;
  /** When it was first marked, or `is_right` last changed. */
  marked_at: number;
  answer: Pick<ScoredAnswer, 'step' | 'round'> & RecordSubject;
  /** One for each author, the latest last. */
  marks: Mark[];
}

export interface TrackRecord {
  key: string;
  pipeline: string;
  /** Of its latest verdict. */
  marked_at: number;
  subject: RecordSubject;
}

export interface MarkTables {
  marked_verdicts: MarkedVerdict;
  track_records: TrackRecord;
  /** Counts runs by their `marked`. `day` is the start of the UTC day on which they were queued. */
  marks_by_day: { day: number; pipeline: string; right_runs: number; wrong_runs: number };
}
